#include "output/analysis/trace_loader.hpp"

#include <algorithm>

#include "output/analysis/window.hpp"
#include "output/format/trace.hpp"

namespace hpcsample::report {
namespace {

/// Keeping the point in force at each step gives every context its true share of the picture.
std::vector<TracePoint> thinned(const std::vector<TracePoint>& trace, std::size_t most_points) {
  const std::uint64_t begin = trace.front().time;
  const std::uint64_t step = (trace.back().time - begin) / most_points + 1;
  std::vector<TracePoint> kept;
  auto point = trace.begin();
  for (std::uint64_t offset = 0; offset < trace.back().time - begin && kept.size() < most_points;
       offset += step) {
    while (point[1].time <= begin + offset) ++point;
    kept.push_back({begin + offset, point->node});
  }
  kept.push_back(trace.back());
  return kept;
}

}  // namespace

std::vector<TracePoint> load_trace(const std::string& path, const output::Profile& profile,
                                   const PlacedProfile& placed, std::size_t most_points,
                                   const Relocation& relocate) {
  std::vector<TracePoint> trace;
  output::read_trace(path, profile, [&](const output::TraceRecord& record) {
    const Node node = relocate ? relocate(record.node, record.time) : record.node;
    const bool is_gap = placed.sites[node].count == 0;
    trace.push_back({record.time, is_gap ? kNoNode : placed.places[node]});
  });
  if (trace.empty()) return trace;
  std::stable_sort(trace.begin(), trace.end(), [](const TracePoint& left, const TracePoint& right) {
    return left.time < right.time;
  });
  if (trace.back().node != kNoNode) {
    // Nothing says how long the last record held: take it to be like the one before.
    const std::uint64_t last = trace.back().time;
    trace.push_back(
        {std::max(last, 2 * last - trace[trace.size() > 1 ? trace.size() - 2 : 0].time), kNoNode});
  }
  if (profile.history.window) clip_trace(trace, *profile.history.window);
  return trace.size() > most_points ? thinned(trace, most_points) : trace;
}

void retarget(std::vector<TracePoint>& trace, std::span<const Node> target) {
  for (TracePoint& point : trace) {
    if (point.node != kNoNode) point.node = target[point.node];
  }
  trace.erase(std::unique(trace.begin(), trace.end(),
                          [](const TracePoint& left, const TracePoint& right) {
                            return left.node == right.node;
                          }),
              trace.end());
}

}  // namespace hpcsample::report
