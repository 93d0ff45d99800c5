#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "output/format/profile.hpp"

namespace hpcsample::output {

/// From a file's node ids to positions in Profile::nodes. Ids mostly come from a counter and fit a
/// table; the others go to a map, so that memory follows the number of nodes and not their ids.
class NodeIndex {
 public:
  explicit NodeIndex(std::size_t nodes) : table_(4 * nodes + 64, kAbsent) {}

  explicit NodeIndex(std::span<const ProfileNode> nodes) : NodeIndex(nodes.size()) {
    for (std::uint32_t index = 0; index < nodes.size(); ++index) add(nodes[index].id, index);
  }

  /// False if the id is taken.
  bool add(std::uint32_t id, std::uint32_t index) {
    if (id >= table_.size()) return others_.emplace(id, index).second;
    if (table_[id] != kAbsent) return false;
    table_[id] = index;
    return true;
  }

  [[nodiscard]] std::optional<std::uint32_t> find(std::uint32_t id) const {
    if (id < table_.size()) return table_[id] == kAbsent ? std::nullopt : std::optional(table_[id]);
    const auto found = others_.find(id);
    return found == others_.end() ? std::nullopt : std::optional(found->second);
  }

 private:
  static constexpr std::uint32_t kAbsent = UINT32_MAX;

  std::vector<std::uint32_t> table_;
  std::map<std::uint32_t, std::uint32_t> others_;  // Ordered, so chosen ids cannot slow it.
};

}  // namespace hpcsample::output
