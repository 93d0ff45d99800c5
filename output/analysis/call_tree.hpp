#pragma once

#include <map>
#include <span>
#include <utility>
#include <vector>

#include "output/analysis/key_index.hpp"
#include "output/analysis/name_table.hpp"
#include "output/analysis/tree_shape.hpp"

namespace hpcsample::report {

/// Call paths merged over threads, with an exclusive value a metric. The root has no site.
class CallTree {
 public:
  /// Seconds blocked, by node and system call.
  using Waits = std::map<std::pair<Node, TextId>, double>;

  CallTree() : CallTree(0) {}
  explicit CallTree(std::size_t metrics);

  /// Finds or adds it.
  Node child(Node parent, SiteId site);
  /// Hints that child() and add() will soon be called so.
  void prefetch_child(Node parent, SiteId site) const {
    children_.prefetch(pair_key(parent, raw(site)));
  }
  void prefetch_values(Node node) const {
    for (const std::vector<double>& values : self_) __builtin_prefetch(&values[node]);
  }
  void add_metric();
  void add(Node node, std::size_t metric, double value) { self_[metric][node] += value; }
  void add_wait(Node node, TextId call, double seconds) { waits_[{node, call}] += seconds; }
  /// Adds each node of `other` to the node that `target` gives for it, unless that is kNoNode.
  void absorb(const CallTree& other, std::span<const Node> target);

  [[nodiscard]] Node size() const { return parents_.size(); }
  [[nodiscard]] std::size_t metric_count() const { return self_.size(); }
  [[nodiscard]] Node parent(Node node) const { return parents_[node]; }
  [[nodiscard]] SiteId site(Node node) const { return sites_[node]; }
  [[nodiscard]] const std::vector<Node>& parents() const { return parents_; }
  [[nodiscard]] const std::vector<double>& self(std::size_t metric) const { return self_[metric]; }
  [[nodiscard]] std::vector<double> inclusive(std::size_t metric) const;
  [[nodiscard]] double total(std::size_t metric) const;
  [[nodiscard]] const Waits& waits() const { return waits_; }
  /// The system call in which the node's threads were blocked longest, if any.
  [[nodiscard]] TextId main_wait(Node node) const;
  /// From the outermost frame down to `node`.
  [[nodiscard]] std::vector<SiteId> path(Node node) const;

 private:
  std::vector<Node> parents_;
  std::vector<SiteId> sites_;
  std::vector<std::vector<double>> self_;
  KeyIndex children_;
  Waits waits_;
};

/// A tree seen through one metric, with children heaviest first.
struct RankedTree {
  RankedTree(const CallTree& source, std::size_t metric);

  const CallTree& tree;
  const std::vector<double>& self;
  std::vector<double> inclusive;
  TreeShape shape;
};

}  // namespace hpcsample::report
