#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "output/analysis/call_tree.hpp"
#include "output/analysis/site_namer.hpp"
#include "output/format/profile.hpp"

namespace hpcsample::report {

/// One profile laid onto the merged tree. All vectors are indexed like Profile::nodes.
struct PlacedProfile {
  std::vector<Node> parents;
  std::vector<SiteRange> sites;
  std::vector<Node> places;  ///< Where a node's values belong; kNoNode if out of focus.
  std::vector<ActivityKind> activities;
};

/// Grows the merged tree by the paths of profiles, but adds no values.
class Placer {
 public:
  using Focus = std::function<bool(const std::string&)>;

  Placer(SiteNamer& namer, NameTable& names, CallTree& tree, Focus focus,
         std::vector<std::string> path = {});

  /// `under_launcher` puts the paths below kLauncherPaths. The result lives until the next call.
  /// `sites`, if there are any, name the nodes in place of their addresses.
  const PlacedProfile& place(const output::Profile& profile, bool under_launcher,
                             std::span<const SiteRange> sites = {});

 private:
  static constexpr std::uint32_t kOffPath = UINT32_MAX;

  struct NodeFacts {
    ActivityKind activity = ActivityKind::kComputing;
    bool in_focus = false;
    std::uint32_t path_steps = 0;  ///< How much of `path_` it has followed, or kOffPath.
  };

  void find_positions(Node top);
  void sort_by_depth();
  Node descend(Node parent, SiteId site);
  bool matches_focus(FunctionId function);
  [[nodiscard]] std::uint32_t follow_path(const NodeFacts& caller, const SourceSite& callee) const;
  void apply_system_calls(const output::Profile& profile);

  SiteNamer& namer_;
  NameTable& names_;
  CallTree& tree_;
  Focus focus_;
  std::vector<std::string> path_;
  SiteId not_sampled_;
  std::vector<NodeFacts> facts_;              ///< By node of the merged tree.
  std::vector<std::optional<bool>> matches_;  ///< By function.
  std::vector<Node> by_depth_;                ///< The profile's nodes.
  PlacedProfile placed_;
};

}  // namespace hpcsample::report
