#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "fnbounds/base/call_path.hpp"
#include "output/format/time_slices.hpp"

namespace hpcsample::output {

/// A calling-context tree as plain data. Nodes are only ever added, parents before children.
struct TreeData {
  /// The placeholders with which every tree begins.
  enum Fixed : std::uint32_t { kRoot, kWhole, kPartial, kNoActivity, kFirstFrame };
  static constexpr std::uint32_t kNoRow = UINT32_MAX;

  struct Node {
    LinkAddr address{};
    LinkAddr function{};
    std::uint32_t parent = 0;
    std::uint32_t module : 30 = 0;
    /// A sampled address never shares a node with a call site: version 2 stores them differently.
    std::uint32_t is_leaf : 1 = 0;
    std::uint32_t traced : 1 = 0;
    std::uint32_t last_child = 0;  ///< The one most lately visited; 0 if there is none.
    std::uint32_t row = kNoRow;    ///< Its values start at row * metrics.
  };

  [[nodiscard]] std::uint32_t id(std::uint32_t index) const {
    return first_id + 2 * index + nodes[index].traced;
  }
  [[nodiscard]] std::span<const double> values_of(const Node& node) const {
    if (node.row == kNoRow) return {};
    return std::span(values).subspan(node.row * metrics, metrics);
  }
  /// In `slices`. The column after the last metric is the time in page faults.
  [[nodiscard]] std::size_t series(std::size_t row, std::size_t column) const {
    return row * (metrics + 1) + column;
  }

  std::size_t metrics = 0;
  std::uint32_t first_id = 12;  ///< Where hpcrun begins.
  std::vector<Node> nodes;
  std::vector<double> values;
  std::map<std::pair<std::uint32_t, std::string_view>, double> waits;  ///< By node and call.
  SliceTable slices;
};

/// Grows a TreeData. Not thread-safe. Only a new context allocates, or one that is new to its slice
/// of time.
class ContextTree {
 public:
  ContextTree(std::size_t metrics, bool retain_recursion, std::uint64_t run_start);

  /// Returns the leaf's index.
  std::uint32_t insert(const CallPath& path);
  std::uint32_t placeholder(TreeData::Fixed which);
  /// These two return the sum so far.
  double add_value(std::uint32_t node, std::size_t metric, double value, TimeSpan span);
  double add_wait(std::uint32_t node, std::string_view call, double seconds);
  /// After add_value() for the same node.
  void add_fault_time(std::uint32_t node, double seconds, TimeSpan span);
  /// Marks the node as one that a trace names, and returns its id.
  std::uint32_t retain(std::uint32_t node);

  [[nodiscard]] const TreeData& data() const { return data_; }
  [[nodiscard]] std::size_t bytes() const;
  /// Hands the tree over and starts an empty one, whose ids follow on.
  TreeData release();

 private:
  std::uint32_t child(std::uint32_t parent, const Frame& frame, bool is_leaf);
  std::uint32_t find_or_add(std::uint32_t parent, const Frame& frame, bool is_leaf);
  std::uint32_t& slot_of(const TreeData::Node& key);
  void grow_table();

  TreeData data_;
  std::vector<std::uint32_t> table_;  // Open addressing over node indices; 0 is a free slot.
  bool retain_recursion_;
};

}  // namespace hpcsample::output
