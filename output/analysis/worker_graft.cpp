#include "output/analysis/worker_graft.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace hpcsample::report {

class WorkerGraft::Builder {
 public:
  Builder(WorkerGraft& graft, const Worker& worker, const RegionCallers& callers,
          const SiteNamer& namer, const GraftLabels& labels)
      : graft_(graft),
        worker_(worker),
        callers_(callers),
        namer_(namer),
        labels_(labels),
        places_(worker.frames.size()) {
    add_node(worker.profile.nodes[kRoot], kRoot, {}, PathId::kNone);
    follow_primaries();
  }

  std::vector<Part> divide(Node node) {
    if (!worker_.in_pool[node]) return {{copy(node, kRoot), 1}};
    if (worker_.frames[node].nesting == 0) return {{copy(node, label(kRoot, labels_.idle)), 1}};
    const CallerChoice& choice = regions_.at(region_of(node)).choice;
    if (choice.callers.empty()) return {{copy(node, label(kRoot, labels_.unknown)), 1}};
    const std::vector<double> shares = shares_of(node, choice.callers);
    std::vector<Part> parts;
    for (std::size_t index = 0; index < shares.size(); ++index) {
      if (shares[index] == 0) continue;
      parts.push_back({copy(node, anchor(choice.callers[index])), shares[index]});
    }
    std::stable_sort(parts.begin(), parts.end(),
                     [](const Part& left, const Part& right) { return left.share > right.share; });
    return parts;
  }

 private:
  using Step = RegionCallers::Step;

  /// How a measured node in a region relates to the primaries' paths.
  struct Place {
    Node region = kNoNode;    ///< The outermost entry.
    Step step = Step::kNone;  ///< The longest part of its path that a primary took too.
    bool is_whole = false;    ///< That part is all of it.
  };
  struct Region {
    double work = 0;
    CallerChoice choice;
  };

  [[nodiscard]] FunctionId region_of(Node node) const {
    return namer_.functions(worker_.sites[places_[node].region]).front();
  }

  void follow_primaries() {
    for (Node node = 1; node < places_.size(); ++node) {
      const RegionFrame& frame = worker_.frames[node];
      if (!worker_.in_pool[node] || frame.nesting == 0) continue;
      const bool is_entry = frame.entry == node;
      Place& place = places_[node] = is_entry && frame.nesting == 1
                                         ? Place{node, Step::kNone, true}
                                         : places_[worker_.profile.nodes[node].parent];
      if (is_entry && frame.nesting > 1) place.is_whole = false;
      for (const FunctionId& function : namer_.functions(worker_.sites[node])) {
        const Step next = place.is_whole ? callers_.step(place.step, {&function, 1}) : Step::kNone;
        place.is_whole = next != Step::kNone;
        if (place.is_whole) place.step = next;
      }
      regions_[region_of(node)].work += worker_.times[node];
    }
    for (auto& [function, region] : regions_) {
      region.choice = callers_.callers_of(function, region.work);
      if (region.choice.is_estimate) graft_.estimates.push_back({function, region.work});
    }
  }

  static double sum(const std::vector<double>& values) {
    return std::accumulate(values.begin(), values.end(), 0.0);
  }

  /// By the traces if there are any, and else by the primary's time at the same place.
  std::vector<double> shares_of(Node node, const std::vector<RegionCaller>& callers) {
    if (callers.size() == 1) return {1};
    const Place& place = places_[node];
    const FunctionId function = region_of(node);
    const Step region = callers_.step(Step::kNone, {&function, 1});
    std::vector<double> weights = callers_.weights(callers, region, place.step, false);
    std::vector<double> closer(callers.size());
    if (const auto overlap = worker_.overlaps.find(node); overlap != worker_.overlaps.end()) {
      for (std::size_t index = 0; index < callers.size(); ++index) {
        const auto open = overlap->second.find(callers[index].opener);
        if (weights[index] > 0 && open != overlap->second.end()) closer[index] = open->second;
      }
    }
    if (sum(closer) == 0 && place.is_whole) {
      closer = callers_.weights(callers, region, place.step, true);
    }
    if (sum(closer) > 0) weights = std::move(closer);
    if (sum(weights) == 0) weights.assign(callers.size(), 1);
    const double total = sum(weights);
    for (double& weight : weights) weight /= total;
    return thinned(std::move(weights));
  }

  /// Keeps the tree from growing with the product of callers and nodes. Systematic sampling leaves
  /// each caller its share on average.
  std::vector<double> thinned(std::vector<double> shares) {
    constexpr int kMostParts = 32;
    constexpr double kGoldenRatio = 0.6180339887498949;
    if (std::count_if(shares.begin(), shares.end(), [](double share) { return share > 0; }) <=
        kMostParts) {
      return shares;
    }
    offset_ = std::fmod(offset_ + kGoldenRatio, 1);
    double reached = offset_;
    for (double& share : shares) {
      const double before = std::floor(reached);
      reached += share * kMostParts;
      share = (std::floor(reached) - before) / kMostParts;
    }
    return shares;
  }

  Node add_node(output::ProfileNode node, Node parent, SiteRange range, PathId outer_opener) {
    node.parent = parent;
    graft_.nodes.push_back(node);
    graft_.sites.push_back(range);
    graft_.outer_openers.push_back(outer_opener);
    return graft_.nodes.size() - 1;
  }

  Node label(Node parent, SiteRange range, PathId outer_opener = PathId::kNone) {
    const auto [node, added] =
        labelled_.find_or_add(pair_key(parent, range.first), graft_.nodes.size());
    if (added) add_node({.kind = output::NodeKind::kUnknown}, parent, range, outer_opener);
    return node;
  }

  /// The node under which the region goes.
  Node anchor(const RegionCaller& caller) {
    const auto [known, added] = anchors_.try_emplace({caller.opener, caller.runtime}, kRoot);
    Node& node = known->second;
    if (!added) return node;
    const bool is_seen = caller.runtime != PathId::kNone;
    std::vector<PathId> paths;
    for (PathId path = is_seen ? caller.runtime : caller.opener; path != PathId::kEmpty;
         path = callers_[path].parent) {
      paths.push_back(path);
    }
    for (auto path = paths.rbegin(); path != paths.rend(); ++path) {
      node = label(node, callers_[*path].sites, callers_[*path].outer_opener);
    }
    if (is_seen) return node;
    const PathId outer = callers_[caller.opener].outer_opener;
    return node = label(node, labels_.runtime, outer == PathId::kNone ? caller.opener : outer);
  }

  /// Whether the path that is copied for a node begins there.
  [[nodiscard]] bool is_top(Node node) const {
    const Node parent = worker_.profile.nodes[node].parent;
    if (!worker_.in_pool[node]) return parent == kRoot;
    return places_[node].region == node || !worker_.in_pool[parent];
  }

  Node copy(Node node, Node under) {
    if (node == kRoot) return kRoot;
    std::vector<Node> missing;
    Node parent = under;
    for (Node at = node;; at = worker_.profile.nodes[at].parent) {
      if (const auto known = copies_.find(pair_key(at, under)); known != copies_.end()) {
        parent = known->second;
        break;
      }
      missing.push_back(at);
      if (is_top(at)) break;
    }
    for (auto at = missing.rbegin(); at != missing.rend(); ++at) {
      parent = copies_[pair_key(*at, under)] = add_node(
          worker_.profile.nodes[*at], parent, worker_.sites[*at], graft_.outer_openers[under]);
    }
    return parent;
  }

  WorkerGraft& graft_;
  const Worker& worker_;
  const RegionCallers& callers_;
  const SiteNamer& namer_;
  const GraftLabels& labels_;
  std::vector<Place> places_;
  std::map<FunctionId, Region> regions_;
  KeyIndex labelled_;
  std::map<std::pair<PathId, PathId>, Node> anchors_;
  std::unordered_map<std::uint64_t, Node> copies_;  ///< By measured node and anchor.
  double offset_ = 0;
};

WorkerGraft::WorkerGraft(const Worker& worker, const RegionCallers& callers, const SiteNamer& namer,
                         const GraftLabels& labels)
    : parts_(worker.frames.size()) {
  const output::Profile& profile = worker.profile;
  std::vector<bool> needed(parts_.size());
  for (const output::NodeValue& value : profile.values) needed[value.node] = true;
  for (const output::NodeWait& wait : profile.waits) needed[wait.node] = true;
  Builder builder(*this, worker, callers, namer, labels);
  for (Node node = 0; node < parts_.size(); ++node) {
    const bool is_traced = profile.trace_end != 0 && profile.nodes[node].id % 2 == 1;
    if (needed[node] || is_traced) parts_[node] = builder.divide(node);
  }
  for (const output::NodeValue& value : profile.values) {
    for (const Part& part : parts_[value.node]) {
      values.push_back({part.node, value.metric, value.value * part.share});
    }
  }
  std::stable_sort(values.begin(), values.end(),
                   [](const auto& left, const auto& right) { return left.node < right.node; });
  for (const output::NodeWait& wait : profile.waits) {
    for (const Part& part : parts_[wait.node]) {
      waits.push_back({part.node, wait.call, wait.seconds * part.share});
    }
  }
}

}  // namespace hpcsample::report
