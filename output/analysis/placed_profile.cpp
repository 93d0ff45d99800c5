#include "output/analysis/placed_profile.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "output/analysis/namesakes.hpp"
#include "output/analysis/reshape.hpp"

namespace hpcsample::report {

Placer::Placer(SiteNamer& namer, NameTable& names, CallTree& tree, Focus focus,
               std::vector<std::string> path)
    : namer_(namer),
      names_(names),
      tree_(tree),
      focus_(std::move(focus)),
      path_(std::move(path)),
      not_sampled_(names.add_placeholder(kNotSampled)),
      facts_{{.in_focus = !focus_}} {}

const PlacedProfile& Placer::place(const output::Profile& profile, bool under_launcher,
                                   std::span<const SiteRange> sites) {
  const std::size_t count = profile.nodes.size();
  placed_.parents.resize(count);
  for (std::size_t node = 0; node < count; ++node)
    placed_.parents[node] = profile.nodes[node].parent;
  placed_.sites.assign(sites.begin(), sites.end());
  if (sites.empty()) namer_.name(profile.nodes, placed_.sites);
  find_positions(under_launcher ? descend(kRoot, names_.add_placeholder(kLauncherPaths)) : kRoot);

  placed_.activities.resize(count);
  for (std::size_t node = 0; node < count; ++node) {
    Node& place = placed_.places[node];
    if (placed_.sites[node].count == 0) place = descend(place, not_sampled_);
    tree_.prefetch_values(place);
    placed_.activities[node] = facts_[place].activity;
    if (!facts_[place].in_focus || facts_[place].path_steps != path_.size()) place = kNoNode;
  }
  apply_system_calls(profile);
  return placed_;
}

/// Goes level by level: the look-ups of one level do not wait for each other, so their cache misses
/// overlap.
void Placer::find_positions(Node top) {
  constexpr std::size_t kAhead = 12;
  std::vector<Node>& positions = placed_.places;
  positions.assign(placed_.parents.size(), kNoNode);
  if (positions.empty()) return;
  positions[kRoot] = top;
  sort_by_depth();
  for (std::size_t turn = 1; turn < by_depth_.size(); ++turn) {
    const Node later = by_depth_[std::min(turn + kAhead, by_depth_.size() - 1)];
    if (placed_.sites[later].count > 0) {
      tree_.prefetch_child(positions[placed_.parents[later]],
                           namer_.sites(placed_.sites[later]).front());
    }
    const Node node = by_depth_[turn];
    Node position = positions[placed_.parents[node]];
    for (const SiteId site : namer_.sites(placed_.sites[node])) position = descend(position, site);
    positions[node] = position;
  }
}

void Placer::sort_by_depth() {
  const std::size_t count = placed_.parents.size();
  std::vector<std::uint32_t> depths(count);
  std::vector<std::uint32_t> starts(count + 1);
  for (Node node = 0; node < count; ++node) {
    if (node != kRoot) depths[node] = depths[placed_.parents[node]] + 1;
    ++starts[depths[node] + 1];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  by_depth_.resize(count);
  for (Node node = 0; node < count; ++node) by_depth_[starts[depths[node]]++] = node;
}

Node Placer::descend(Node parent, SiteId site) {
  const Node node = tree_.child(parent, site);
  if (node == facts_.size()) {
    const SourceSite& callee = names_[site];
    const NodeFacts caller = facts_[parent];
    facts_.push_back({activity_below(caller.activity, names_[callee.function].role, callee.inlined),
                      caller.in_focus || matches_focus(callee.function)});
    if (facts_.back().in_focus) facts_.back().path_steps = follow_path(caller, callee);
  }
  return node;
}

bool Placer::matches_focus(FunctionId function) {
  matches_.resize(names_.function_count());
  std::optional<bool>& known = matches_[raw(function)];
  if (!known) known = is_accepted(names_, function, focus_);
  return *known;
}

/// A path may leave out the frames that the summary hides. The web page follows the same rule.
std::uint32_t Placer::follow_path(const NodeFacts& caller, const SourceSite& callee) const {
  const std::uint32_t steps = caller.path_steps;
  if (steps >= path_.size()) return steps;
  const auto same = [](char own, char given) {
    return own == given || (own == ';' && given == ':');
  };
  const auto is_next = [&](const std::string& name) {
    return std::ranges::equal(name, path_[steps], same);
  };
  if (is_accepted(names_, callee.function, is_next)) return steps + 1;
  return steps > 0 && is_internal(caller.activity, callee, names_) ? steps : kOffPath;
}

/// Go, stripped static programs and syscall(2) block in functions whose names tell nothing.
void Placer::apply_system_calls(const output::Profile& profile) {
  for (const output::NodeWait& wait : profile.waits) {
    ActivityKind& activity = placed_.activities[wait.node];
    if (activity == ActivityKind::kComputing) activity = activity_of_system_call(wait.call);
  }
}

}  // namespace hpcsample::report
