#include "output/analysis/placed_profile.hpp"

#include <utility>

namespace hpcsample::report {

Placer::Placer(FrameNamer& namer, NameTable& names, CallTree& tree, Focus focus)
    : namer_(namer),
      names_(names),
      tree_(tree),
      focus_(std::move(focus)),
      not_sampled_(names.add_placeholder(kNotSampled)),
      facts_{{.in_focus = !focus_}} {}

const PlacedProfile& Placer::place(const output::Profile& profile, bool under_launcher) {
  const std::size_t count = profile.nodes.size();
  placed_.parents.resize(count);
  placed_.sites.resize(count);
  placed_.places.resize(count);
  placed_.activities.resize(count);
  positions_.resize(count);
  const Node top = under_launcher ? descend(kRoot, names_.add_placeholder(kLauncherPaths)) : kRoot;
  for (std::size_t index = 0; index < count; ++index) {
    const output::ProfileNode& node = profile.nodes[index];
    const SiteRange sites = namer_.name(node);
    Node position = index == 0 ? top : positions_[node.parent];
    for (const SiteId site : namer_.sites(sites)) position = descend(position, site);
    positions_[index] = position;

    const Node place = sites.count == 0 ? descend(position, not_sampled_) : position;
    placed_.parents[index] = node.parent;
    placed_.sites[index] = sites;
    placed_.places[index] = facts_[place].in_focus ? place : kNoNode;
    placed_.activities[index] = facts_[place].activity;
  }
  apply_system_calls(profile);
  return placed_;
}

Node Placer::descend(Node parent, SiteId site) {
  const Node node = tree_.child(parent, site);
  if (node == facts_.size()) {
    const Site& callee = names_[site];
    const NodeFacts caller = facts_[parent];
    facts_.push_back({activity_below(caller.activity, names_[callee.function].role, callee.inlined),
                      caller.in_focus || matches_focus(callee.function)});
  }
  return node;
}

bool Placer::matches_focus(FunctionId function) {
  matches_.resize(names_.function_count());
  std::optional<bool>& known = matches_[raw(function)];
  if (!known) known = focus_(names_.name(function));
  return *known;
}

/// Go, stripped static programs and syscall(2) block in functions whose names tell nothing.
void Placer::apply_system_calls(const output::Profile& profile) {
  for (const output::NodeWait& wait : profile.waits) {
    Activity& activity = placed_.activities[wait.node];
    if (activity == Activity::kComputing) activity = activity_of_system_call(wait.call);
  }
}

}  // namespace hpcsample::report
