#include "output/record/tree_slices.hpp"

#include <utility>

#include "output/format/history.hpp"
#include "output/format/layout.hpp"

namespace hpcsample::output {

void add_tree_slices(const TreeData& tree, Profile& profile) {
  // Less than a profile's header, which is there however small its tree is.
  constexpr std::size_t kLeastRoom = 1024;
  std::vector<SliceParts> parts = tree.slices.parts();
  std::vector<NodeSlices> nodes;
  for (std::uint32_t index = 0; index < tree.nodes.size(); ++index) {
    const TreeData::Node& node = tree.nodes[index];
    if (node.row == TreeData::kNoRow || tree.series(node.row, 0) >= parts.size()) continue;
    const auto take = [&](std::size_t column) {
      const std::size_t series = tree.series(node.row, column);
      return series < parts.size() ? std::move(parts[series]) : SliceParts();
    };
    nodes.push_back({.id = tree.id(index),
                     .context = {node.parent, node.function},
                     .fault_seconds = take(tree.metrics)});
    for (std::size_t metric = 0; metric < tree.metrics; ++metric) {
      nodes.back().metrics.push_back(take(metric));
    }
  }
  if (nodes.empty()) return;
  const std::size_t tree_bytes =
      profile.nodes.size() * layout::kNodeSizeV4 + profile.values.size() * layout::kValueSize;
  profile.history.slices.push_back(
      encode_slices(tree.slices.grid(), std::move(nodes), kLeastRoom + tree_bytes * 3 / 4));
}

}  // namespace hpcsample::output
