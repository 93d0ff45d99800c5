#include "output/analysis/timeline.hpp"

#include <algorithm>

namespace hpcsample::report {
namespace {

/// What lies a little outside the axis, as a sample from before its profile was opened does, goes
/// to the nearest slice.
void spread_over_axis(const TimeAxis& axis, output::TimeSpan span, double amount,
                      std::vector<double>& sums) {
  const std::size_t first =
      std::min<std::uint64_t>(axis.grid.slice_at(span.begin), axis.size() - 1);
  const std::size_t last =
      std::clamp<std::uint64_t>(axis.grid.slice_at(span.end - 1), first, axis.size() - 1);
  for (std::size_t slice = first; slice <= last; ++slice) {
    sums[slice] += amount / static_cast<double>(last - first + 1);
  }
}

}  // namespace

TimeAxis TimeAxis::of(const Dataset& data) {
  TimeAxis axis{.origin = UINT64_MAX};
  output::TimeSpan lives{UINT64_MAX, 0};
  for (const ProcessSummary& process : data.processes) {
    if (process.resources.run_start == 0) continue;
    axis.origin = std::min(axis.origin, process.resources.run_start);
    lives = {std::min(lives.begin, process.start_time), std::max(lives.end, process.end_time)};
  }
  lives = {std::max(lives.begin, axis.origin), std::min<std::uint64_t>(lives.end, INT64_MAX)};
  if (lives.begin >= lives.end) return {};
  axis.grid.level = output::SliceGrid::covering({axis.origin, lives.end}).level;
  for (const auto& entry : data.timeline) {
    axis.grid.level = std::max(axis.grid.level, entry.first.level);
  }
  axis.grid.first = lives.begin / axis.grid.length();
  const auto add_edge = [&](std::uint64_t time) {
    axis.edges.push_back(static_cast<double>(time - axis.origin) / 1e9);
  };
  add_edge(lives.begin);
  for (std::uint64_t slice = 0; slice <= axis.grid.slice_at(lives.end - 1); ++slice) {
    add_edge(std::min(axis.grid.span(slice).end, lives.end));
  }
  return axis;
}

std::vector<double> TimeAxis::sums(const SlicedValues& counts) const {
  std::vector<double> result(size());
  for (std::size_t slice = 0; slice < counts.values.size() && !result.empty(); ++slice) {
    spread_over_axis(*this, counts.grid.span(slice), counts.values[slice], result);
  }
  return result;
}

std::vector<double> TimeAxis::levels(const SlicedValues& values) const {
  std::vector<double> result(size());
  if (values.values.empty()) return result;
  const output::TimeSpan life{values.grid.span(0).begin,
                              values.grid.span(values.values.size() - 1).end};
  for (std::size_t slice = 0; slice < size(); ++slice) {
    const output::TimeSpan span = grid.span(slice);
    if (overlap(span, life) == 0) continue;
    result[slice] = values.values[values.grid.slice_at(std::min(span.end, life.end) - 1)];
  }
  return result;
}

std::vector<FunctionOverTime> functions_over_time(const Dataset& data, const TimeAxis& axis,
                                                  std::size_t metric) {
  std::vector<FunctionOverTime> functions;
  if (axis.size() == 0) return functions;
  for (const auto& [key, values] : data.timeline) {
    if (key.metric != metric) continue;
    if (functions.empty() || functions.back().function != key.function ||
        functions.back().activity != key.activity) {
      functions.push_back({key.function, key.activity, 0, std::vector<double>(axis.size())});
    }
    const output::SliceGrid block{key.block * kSlicesABlock, key.level};
    for (std::size_t slice = 0; slice < values.size(); ++slice) {
      if (values[slice] == 0) continue;
      functions.back().total += values[slice];
      spread_over_axis(axis, block.span(slice), values[slice], functions.back().values);
    }
  }
  std::stable_sort(functions.begin(), functions.end(),
                   [](const FunctionOverTime& one, const FunctionOverTime& other) {
                     return one.total > other.total;
                   });
  return functions;
}

std::vector<ActivitySplit> activities_over_time(const std::vector<FunctionOverTime>& functions,
                                                const TimeAxis& axis) {
  std::vector<ActivitySplit> splits(axis.size());
  for (const FunctionOverTime& function : functions) {
    for (std::size_t slice = 0; slice < axis.size(); ++slice) {
      splits[slice][function.activity] += function.values[slice];
    }
  }
  return splits;
}

}  // namespace hpcsample::report
