#include "output/analysis/tree_shape.hpp"

#include <algorithm>
#include <numeric>

namespace hpcsample::report {

void TreeShape::link(std::span<const Node> parents) {
  clear(parents);
  for (Node node = parents.size() - 1; node != kRoot; --node) prepend(node);
}

void TreeShape::link(std::span<const Node> parents, std::span<const double> weights) {
  clear(parents);
  std::vector<Node> lightest_first(parents.size() - 1);
  std::iota(lightest_first.begin(), lightest_first.end(), 1);
  std::sort(lightest_first.begin(), lightest_first.end(), [&](Node left, Node right) {
    return weights[left] != weights[right] ? weights[left] < weights[right] : left > right;
  });
  for (const Node node : lightest_first) prepend(node);
}

void TreeShape::clear(std::span<const Node> parents) {
  parents_ = parents;
  first_child_.assign(parents.size(), kNoNode);
  next_sibling_.assign(parents.size(), kNoNode);
}

void TreeShape::prepend(Node node) {
  next_sibling_[node] = first_child_[parents_[node]];
  first_child_[parents_[node]] = node;
}

}  // namespace hpcsample::report
