#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace hpcsample::report {

/// A node's position in its tree. Parents come before their children.
using Node = std::uint32_t;
inline constexpr Node kRoot = 0;
inline constexpr Node kNoNode = UINT32_MAX;

/// Links from parents to children. Trees may be 200,000 deep, so walks use these, not recursion.
class TreeShape {
 public:
  /// Children keep the order of their numbers. `parents` must outlive this.
  void link(std::span<const Node> parents);
  /// Children come heaviest first.
  void link(std::span<const Node> parents, std::span<const double> weights);

  [[nodiscard]] Node first_child(Node node) const { return first_child_[node]; }
  [[nodiscard]] Node next_sibling(Node node) const { return next_sibling_[node]; }

  /// Visits all but the root, depth first. `enter` returns whether to go into the node's children;
  /// `leave` is called either way.
  template <typename Enter, typename Leave>
  void walk(Enter enter, Leave leave) const {
    Node node = first_child_[kRoot];
    while (node != kNoNode) {
      if (enter(node) && first_child_[node] != kNoNode) {
        node = first_child_[node];
        continue;
      }
      for (; node != kRoot; node = parents_[node]) {
        leave(node);
        if (next_sibling_[node] != kNoNode) break;
      }
      node = next_sibling_[node];
    }
  }

 private:
  void clear(std::span<const Node> parents);
  void prepend(Node node);

  std::span<const Node> parents_;
  std::vector<Node> first_child_;
  std::vector<Node> next_sibling_;
};

}  // namespace hpcsample::report
