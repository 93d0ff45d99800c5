#include "output/analysis/region_timeline.hpp"

#include <algorithm>
#include <optional>

#include "fnbounds/base/error.hpp"
#include "output/format/trace.hpp"

namespace hpcsample::report {

RegionTimeline::RegionTimeline(const std::string& path, const output::Profile& primary,
                               const std::vector<PathId>& openers) {
  try {
    output::read_trace(path, primary, [&](const output::TraceRecord& record) {
      // A gap means that the thread had no CPU, and so stayed where it was.
      if (primary.nodes[record.node].kind != output::NodeKind::kFrame) return;
      const PathId opener = openers[record.node];
      if (changes_.empty() ||
          (record.time >= changes_.back().time && opener != changes_.back().opener)) {
        changes_.push_back({record.time, opener});
      }
    });
  } catch (const Error&) {
    changes_.clear();
  }
}

std::vector<RegionTimeline::Change>::const_iterator RegionTimeline::first_after(
    std::uint64_t time) const {
  return std::partition_point(changes_.begin(), changes_.end(),
                              [&](const Change& change) { return change.time <= time; });
}

PathId RegionTimeline::opener_at(std::uint64_t time) const {
  const auto next = first_after(time);
  return next == changes_.begin() ? PathId::kNone : next[-1].opener;
}

std::unordered_map<Node, RegionTimeline::Overlap> RegionTimeline::overlaps(
    const std::string& path, const output::Profile& worker) const {
  std::unordered_map<Node, Overlap> result;
  if (changes_.empty()) return result;
  std::optional<output::TraceRecord> last;
  const auto add_until = [&](const output::TraceRecord& record) {
    if (last && record.time < last->time) return;
    for (std::uint64_t from = last ? last->time : record.time; from < record.time;) {
      const auto next = first_after(from);
      const std::uint64_t to =
          std::min(record.time, next == changes_.end() ? UINT64_MAX : next->time);
      if (next != changes_.begin()) result[last->node][next[-1].opener] += to - from;
      from = to;
    }
    last = record;
  };
  try {
    output::read_trace(path, worker, add_until);
  } catch (const Error&) {
    result.clear();
  }
  return result;
}

}  // namespace hpcsample::report
