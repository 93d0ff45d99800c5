#include "output/analysis/region_frames.hpp"

#include <algorithm>
#include <array>

namespace hpcsample::report {
namespace {

bool takes_runtime_lock(std::string_view call) {
  constexpr std::array<std::string_view, 4> kWords = {"_lock", "_critical", "_atomic", "_ordered"};
  return std::any_of(kWords.begin(), kWords.end(), [&](std::string_view word) {
    return call.find(word) != std::string_view::npos;
  });
}

bool is_runtime_interface(std::string_view name) {
  return name.starts_with("GOMP_") || name.starts_with("__kmpc_") || name.starts_with("omp_");
}

/// In a static program, the C library is known only by its names.
bool starts_threads(std::string_view name) {
  name.remove_prefix(std::min(name.find_first_not_of('_'), name.size()));
  return name == "start_thread" || name == "clone" || name == "clone3";
}

}  // namespace

std::vector<RegionFrame> find_region_frames(const output::Profile& profile,
                                            const PlacedProfile& placed, const SiteNamer& namer,
                                            const NameTable& names) {
  std::vector<RegionFrame> frames(profile.nodes.size());
  for (Node node = 1; node < frames.size(); ++node) {
    const Node parent = placed.parents[node];
    RegionFrame& frame = frames[node] = frames[parent];
    if (profile.nodes[node].kind == output::NodeKind::kPartial) frame.is_partial = true;
    const bool in_runtime = placed.activities[node] == ActivityKind::kOpenMp;
    if (frame.is_partial || in_runtime == (placed.activities[parent] == ActivityKind::kOpenMp) ||
        placed.sites[node].count == 0) {
      continue;
    }
    if (in_runtime) {
      frame.opener = parent;
      if (frame.outer_opener == kNoNode) frame.outer_opener = parent;
      frame.on_lock = takes_runtime_lock(names.name(namer.functions(placed.sites[node]).front()));
    } else {
      frame.entry = node;
      ++frame.nesting;
      frame.on_lock = false;
    }
  }
  return frames;
}

std::vector<double> values_by_node(const output::Profile& profile, std::string_view name) {
  const auto metric = std::find_if(profile.metrics.begin(), profile.metrics.end(),
                                   [&](const output::Metric& each) { return each.name == name; });
  if (metric == profile.metrics.end()) return {};
  std::vector<double> values(profile.nodes.size());
  for (const output::NodeValue& value : profile.values) {
    if (value.metric == metric - profile.metrics.begin()) values[value.node] += value.value;
  }
  return values;
}

std::vector<bool> find_worker_frames(const output::Profile& profile, const PlacedProfile& placed,
                                     const std::vector<double>& times, const SiteNamer& namer,
                                     const NameTable& names) {
  enum Root : std::uint8_t { kStarting, kRuntime, kProgram, kUnknown };
  if (profile.thread == 0) return {};
  std::vector<Root> roots(profile.nodes.size(), kStarting);
  std::vector<bool> marks(roots.size());
  std::array<double, kUnknown + 1> totals{};
  for (Node node = 1; node < roots.size(); ++node) {
    Root& root = roots[node] = roots[placed.parents[node]];
    if (profile.nodes[node].kind == output::NodeKind::kPartial) root = kUnknown;
    if (root == kStarting && placed.sites[node].count > 0) {
      const FunctionId function = namer.functions(placed.sites[node]).front();
      if (placed.activities[node] == ActivityKind::kOpenMp) {
        // A thread of the program's whose first function ended in a tail call.
        if (is_runtime_interface(names.name(function))) return {};
        root = kRuntime;
      } else if (!names[function].role.system && !starts_threads(names.name(function))) {
        root = kProgram;
      }
    }
    marks[node] = root == kRuntime;
    totals[root] += times[node];
  }
  return totals[kRuntime] > totals[kProgram] ? marks : std::vector<bool>();
}

}  // namespace hpcsample::report
