#include "output/analysis/reshape.hpp"

namespace hpcsample::report {
namespace {

/// `place(result, node, parent)` says where `node` goes, given where its parent went.
template <typename Place>
Reshaped reshape(const CallTree& tree, Node root, Place place) {
  Reshaped result{CallTree(tree.metric_count()), std::vector<Node>(tree.size(), root)};
  for (Node node = 1; node < tree.size(); ++node) {
    result.target[node] = place(result.tree, node, result.target[tree.parent(node)]);
  }
  result.tree.absorb(tree, result.target);
  return result;
}

}  // namespace

Reshaped by_function(const CallTree& tree, const NameTable& names) {
  return reshape(tree, kRoot, [&](CallTree& result, Node node, Node parent) {
    return result.child(parent, names[tree.site(node)].without_line);
  });
}

Reshaped by_name(const CallTree& tree, const NameTable& names) {
  KeyIndex first_sites;
  return reshape(tree, kRoot, [&](CallTree& result, Node node, Node parent) {
    const SiteId site = tree.site(node);
    const TextId name = names[names[site].function].name;
    return result.child(parent, SiteId{first_sites.find_or_add(raw(name), raw(site)).first});
  });
}

bool is_internal(ActivityKind caller, const SourceSite& site, const NameTable& names) {
  const FunctionRole& role = names[site.function].role;
  const bool in_runtime = caller == ActivityKind::kMpi || caller == ActivityKind::kOpenMp;
  return (in_runtime && activity_below(caller, role, site.inlined) == caller) ||
         (role.system && site.inlined);
}

Reshaped without_internals(const CallTree& tree, const NameTable& names) {
  std::vector<ActivityKind> activities(tree.size(), ActivityKind::kComputing);
  return reshape(tree, kRoot, [&](CallTree& result, Node node, Node parent) {
    const SourceSite& site = names[tree.site(node)];
    const FunctionRole& role = names[site.function].role;
    const ActivityKind caller = activities[tree.parent(node)];
    activities[node] = activity_below(caller, role, site.inlined);
    return is_internal(caller, site, names) ? parent : result.child(parent, tree.site(node));
  });
}

Reshaped cut(const CallTree& tree, std::size_t metric, std::size_t depth, double least) {
  const std::vector<double> inclusive = tree.inclusive(metric);
  std::vector<std::uint32_t> depths(tree.size());
  return reshape(tree, kRoot, [&](CallTree& result, Node node, Node parent) {
    depths[node] = depths[tree.parent(node)] + 1;
    // An outermost frame has no caller to count as.
    const bool stays = depths[node] == 1 || (depths[node] <= depth && inclusive[node] >= least);
    return stays ? result.child(parent, tree.site(node)) : parent;
  });
}

Reshaped keeping(const CallTree& tree, const std::vector<bool>& kept, SiteId rest) {
  return reshape(tree, kRoot, [&](CallTree& result, Node node, Node parent) {
    if (kept[node]) return result.child(parent, tree.site(node));
    const Node caller = tree.parent(node);
    return caller == kRoot || kept[caller] ? result.child(parent, rest) : parent;
  });
}

Reshaped without_empty(const CallTree& tree, std::vector<bool> needed) {
  for (Node node = tree.size() - 1; node != kRoot; --node) {
    for (std::size_t metric = 0; metric < tree.metric_count(); ++metric) {
      if (tree.self(metric)[node] != 0) needed[node] = true;
    }
    if (needed[node]) needed[tree.parent(node)] = true;
  }
  return reshape(tree, kRoot, [&](CallTree& result, Node node, Node parent) {
    return needed[node] ? result.child(parent, tree.site(node)) : kNoNode;
  });
}

Reshaped starting_at(const CallTree& tree, const std::function<bool(SiteId)>& is_start) {
  return reshape(tree, kNoNode, [&](CallTree& result, Node node, Node parent) {
    if (parent != kNoNode) return result.child(parent, tree.site(node));
    return is_start(tree.site(node)) ? result.child(kRoot, tree.site(node)) : kNoNode;
  });
}

}  // namespace hpcsample::report
