#pragma once

#include <map>
#include <ostream>
#include <string>

#include "output/analysis/dataset.hpp"
#include "output/terminal/style.hpp"

namespace hpcsample::report {

/// What the live view shows of a Dataset. It is keyed by names, so that the totals of one
/// checkpoint can be taken from those of a later one.
struct LiveTotals {
  static LiveTotals of(const Dataset& data, std::size_t metric);

  /// What was added after `earlier`.
  [[nodiscard]] LiveTotals since(const LiveTotals& earlier) const;

  std::string command;
  MetricInfo metric;
  bool has_wall_time = false;  ///< The activities are of that, or else of `metric`.
  std::uint64_t run_start = 0;
  output::TimeSpan span;
  std::map<std::pair<std::string, std::string>, double> functions;  ///< By name and module.
  ActivitySplit activities;
  /// By rank and label; a process without one has rank -1.
  std::map<std::pair<int, std::string>, ActivitySplit> members;
};

/// At most `rows` lines, of which `status` is the last.
void print_live_frame(const LiveTotals& totals, const std::string& status, const Style& style,
                      std::size_t rows, std::ostream& out);

}  // namespace hpcsample::report
