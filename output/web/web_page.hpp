#pragma once

#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "output/analysis/comparison.hpp"
#include "output/analysis/dataset.hpp"
#include "output/analysis/view.hpp"

namespace hpcsample::report {

/// One self-contained HTML file. What a large run's page leaves out, it says.
void write_web_page(const Dataset& data, const ViewRequest& request, std::ostream& out);

struct DiffPageRequest {
  std::vector<std::string> operands;  ///< Those of `hpcsample diff`.
  std::string selecting_words;        ///< As in ViewRequest.
  std::string verdict;                ///< Of --fail-above, if that was given.
  std::optional<double> min_percent;
};

/// The same for a comparison.
void write_web_page(const Comparison& comparison, const DiffPageRequest& request,
                    std::ostream& out);

}  // namespace hpcsample::report
