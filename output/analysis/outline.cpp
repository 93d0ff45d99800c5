#include "output/analysis/outline.hpp"

#include <algorithm>
#include <map>

#include "output/analysis/totals.hpp"

namespace hpcsample::report {
namespace {

/// A tree in which a function's direct calls to itself are one node.
struct Flattened {
  CallTree tree;
  std::vector<std::uint32_t> frames;  ///< By node: the longest run of frames that it stands for.

  Flattened(const CallTree& source, const NameTable& names) : tree(source.metric_count()) {
    std::vector<Node> target(source.size());
    std::vector<std::uint32_t> run(source.size(), 1);
    frames.resize(source.size());
    for (Node node = 1; node < source.size(); ++node) {
      const Node caller = source.parent(node);
      const bool recurs = caller != kRoot &&
                          names[source.site(caller)].function == names[source.site(node)].function;
      target[node] = recurs ? target[caller] : tree.child(target[caller], source.site(node));
      if (recurs) run[node] = run[caller] + 1;
      frames[target[node]] = std::max(frames[target[node]], run[node]);
    }
    tree.absorb(source, target);
  }

  [[nodiscard]] OutlineRow row(const RankedTree& ranked, Node node, std::uint32_t depth) const {
    return {depth,
            tree.site(node),
            ranked.self[node],
            ranked.inclusive[node],
            tree.main_wait(node),
            frames[node]};
  }
};

/// Part of a function's exclusive value, traced up its call path as far as `node`.
struct Strand {
  Node node;
  double value;
};

/// All that was traced to one caller.
struct Bundle {
  OutlineRow row;
  std::vector<Strand> strands;
};

/// Pushes a bundle for each function that `strands` have reached, so that the heaviest is on top.
void push_bundles(const CallTree& tree, const NameTable& names, const std::vector<Strand>& strands,
                  std::uint32_t depth, double least, std::vector<Bundle>& stack) {
  std::map<FunctionId, Bundle> bundles;
  for (const Strand& strand : strands) {
    if (strand.node == kRoot) continue;
    const SiteId site = tree.site(strand.node);
    Bundle& bundle = bundles[names[site].function];
    if (bundle.strands.empty() || !names[site].inlined) bundle.row.site = site;
    bundle.row.depth = depth;
    bundle.row.self += strand.value;
    bundle.strands.push_back({tree.parent(strand.node), strand.value});
  }
  const std::size_t first = stack.size();
  for (auto& entry : bundles) {
    if (entry.second.row.self >= least) stack.push_back(std::move(entry.second));
  }
  std::stable_sort(stack.begin() + first, stack.end(), [](const Bundle& left, const Bundle& right) {
    return left.row.self < right.row.self;
  });
}

}  // namespace

std::vector<OutlineRow> top_down(const CallTree& tree, const NameTable& names, std::size_t metric,
                                 Limits limits) {
  const Flattened flat(tree, names);
  const RankedTree ranked(flat.tree, metric);
  const auto is_shown = [&](Node node) {
    return node != kNoNode && ranked.inclusive[node] > 0 && ranked.inclusive[node] >= limits.least;
  };
  std::vector<OutlineRow> rows;
  std::uint32_t depth = 0;
  ranked.shape.walk(
      [&](Node node) {
        ++depth;
        if (!is_shown(node)) return false;
        rows.push_back(flat.row(ranked, node, depth - 1));
        rows.back().cut = depth >= limits.depth && is_shown(ranked.shape.first_child(node));
        return depth < limits.depth;
      },
      [&](Node) { --depth; });
  return rows;
}

std::vector<OutlineRow> bottom_up(const CallTree& tree, const NameTable& names, std::size_t metric,
                                  Limits limits) {
  const Flattened flat(tree, names);
  std::vector<Strand> leaves;
  for (Node node = 1; node < flat.tree.size(); ++node) {
    if (flat.tree.self(metric)[node] > 0) leaves.push_back({node, flat.tree.self(metric)[node]});
  }
  std::map<FunctionId, FunctionTotal> totals;
  for (FunctionTotal& total : function_totals(flat.tree, names, metric)) {
    if (total.costs[metric].self > 0) totals[total.function] = std::move(total);
  }
  std::vector<OutlineRow> rows;
  std::vector<Bundle> stack;
  push_bundles(flat.tree, names, leaves, 0, limits.least, stack);
  while (!stack.empty()) {
    Bundle bundle = std::move(stack.back());
    stack.pop_back();
    const std::size_t before = stack.size();
    push_bundles(flat.tree, names, bundle.strands, bundle.row.depth + 1, limits.least, stack);
    if (bundle.row.depth + 1 >= limits.depth) {
      bundle.row.cut = stack.size() > before;
      stack.resize(before);
    }
    if (bundle.row.depth == 0) {
      const FunctionTotal& total = totals.at(names[bundle.row.site].function);
      bundle.row.inclusive = total.costs[metric].inclusive;
      bundle.row.wait = total.wait;
    }
    rows.push_back(bundle.row);
  }
  return rows;
}

std::vector<OutlineRow> hot_path(const CallTree& tree, const NameTable& names, std::size_t metric) {
  const Flattened flat(tree, names);
  const RankedTree ranked(flat.tree, metric);
  std::vector<OutlineRow> rows;
  for (Node node = ranked.shape.first_child(kRoot); node != kNoNode;
       node = ranked.shape.first_child(node)) {
    if (ranked.inclusive[node] <= ranked.self[flat.tree.parent(node)]) break;
    rows.push_back(flat.row(ranked, node, rows.size()));
  }
  return rows;
}

}  // namespace hpcsample::report
