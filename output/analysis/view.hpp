#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "output/analysis/dataset.hpp"

namespace hpcsample::report {

enum class View : std::uint8_t {
  kSummary,
  kTopDown,
  kBottomUp,
  kFlat,
  kLines,
  kResources,
  kImbalance,
  kThreads,
  kLoops,
  kFindings,
};

/// What to show of a Dataset. Each view and format has its own defaults for what is unset.
struct ViewRequest {
  std::size_t metric = 0;
  View view = View::kSummary;
  std::optional<std::size_t> depth;
  std::optional<double> min_percent;
  std::function<bool(const std::string&)> focus;  ///< Top-down trees start where it accepts a name.
  std::vector<std::string> source_path;
  std::string selecting_words;  ///< The options that chose the data, as a shell takes them.
  bool has_path = false;        ///< --path narrowed the data.
};

}  // namespace hpcsample::report
