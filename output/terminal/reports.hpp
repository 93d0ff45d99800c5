#pragma once

#include <optional>
#include <ostream>

#include "output/analysis/comparison.hpp"
#include "output/analysis/dataset.hpp"
#include "output/analysis/view.hpp"
#include "output/terminal/style.hpp"

namespace hpcsample::report {

void print_report(const Dataset& data, const ViewRequest& request, const Style& style,
                  std::ostream& out);

void print_comparison(const Comparison& comparison, std::optional<double> min_percent,
                      const Style& style, std::ostream& out);

}  // namespace hpcsample::report
