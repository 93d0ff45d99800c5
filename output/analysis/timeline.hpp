#pragma once

#include <vector>

#include "output/analysis/dataset.hpp"

namespace hpcsample::report {

/// The slices that a report shows: those of its window, or of the whole run.
struct TimeAxis {
  /// Without slices if the measurement has none.
  static TimeAxis of(const Dataset& data);

  std::uint64_t origin = 0;  ///< The start of the run, in nanoseconds since the epoch.
  output::SliceGrid grid;
  /// In seconds from `origin`, one more than there are slices. The first and the last slice are cut
  /// to the time in which some process lived.
  std::vector<double> edges;

  [[nodiscard]] std::size_t size() const { return edges.empty() ? 0 : edges.size() - 1; }
  [[nodiscard]] double length(std::size_t slice) const { return edges[slice + 1] - edges[slice]; }
  /// How much of a count fell into each slice.
  [[nodiscard]] std::vector<double> sums(const SlicedValues& counts) const;
  /// Where a level, such as resident memory, stood at each slice's end. 0 outside its process's
  /// life.
  [[nodiscard]] std::vector<double> levels(const SlicedValues& values) const;
};

/// A function's own time with that of the library calls that it makes, as TimelineKey has it.
struct FunctionOverTime {
  FunctionId function{};
  ActivityKind activity = ActivityKind::kComputing;
  double total = 0;
  std::vector<double> values;  ///< By slice.
};

/// One for each function and activity, the heaviest first.
std::vector<FunctionOverTime> functions_over_time(const Dataset& data, const TimeAxis& axis,
                                                  std::size_t metric);

/// By slice.
std::vector<ActivitySplit> activities_over_time(const std::vector<FunctionOverTime>& functions,
                                                const TimeAxis& axis);

}  // namespace hpcsample::report
