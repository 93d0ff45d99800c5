#include <algorithm>

#include "fnbounds/base/text.hpp"
#include "output/format/layout.hpp"
#include "output/format/node_index.hpp"
#include "output/format/tables.hpp"
#include "output/format/versions.hpp"

namespace hpcsample::output {
namespace {

bool is_above_whole_paths(NodeKind kind) {
  return kind == NodeKind::kMain || kind == NodeKind::kThread;
}

void write_epoch_node(ByteWriter& out, const ProfileNode& node, std::uint32_t parent_id,
                      bool is_caller) {
  out.u32(is_caller ? node.id : -node.id).u32(parent_id);
  switch (node.kind) {
    case NodeKind::kFrame:  // Callers are stored as return addresses.
      out.u16(node.module + 1).u64(raw(node.address) + (is_caller ? 1 : 0));
      break;
    case NodeKind::kRoot:
      out.u16(0).u64(0);
      break;
    case NodeKind::kPartial:
      out.u16(0).u64(layout::kPartialRootV2);
      break;
    default:
      out.u16(0).u64(layout::kPlaceholders[raw(node.kind)]);
  }
}

/// Whole paths hang directly under the root, which hpcprof allows no values. So their placeholder
/// becomes a leaf beside them, and is written only if it has time that no sample saw.
void write_epoch_tree(ByteWriter& out, const Profile& profile) {
  const auto& nodes = profile.nodes;
  const auto parent_of = [&](const ProfileNode& node) {
    return is_above_whole_paths(nodes[node.parent].kind) ? 0 : node.parent;
  };
  const std::size_t metrics = profile.metrics.size();
  std::vector<double> values(nodes.size() * metrics);
  std::vector<bool> is_written(nodes.size());
  for (const NodeValue& value : profile.values) {
    values[value.node * metrics + value.metric] += value.value;
    is_written[value.node] = true;
  }
  std::vector<bool> is_caller(nodes.size());
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    const NodeKind kind = nodes[index].kind;
    if (!is_above_whole_paths(kind)) is_written[index] = kind != NodeKind::kNoActivity;
    if (index > 0 && is_written[index]) is_caller[parent_of(nodes[index])] = true;
  }
  out.u64(std::count(is_written.begin(), is_written.end(), true));
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    if (!is_written[index]) continue;
    const std::uint32_t parent_id = index == 0 ? 0 : nodes[parent_of(nodes[index])].id;
    write_epoch_node(out, nodes[index], parent_id, is_caller[index]);
    for (std::size_t metric = 0; metric < metrics; ++metric) {
      out.u64(
          encode_value(values[index * metrics + metric], profile.metrics[metric], FileVersion::k2));
    }
  }
}

/// Reads one epoch's tree into the shape of version 4.
class EpochTreeReader {
 public:
  EpochTreeReader(ByteReader& in, Profile& profile)
      : in_(in),
        profile_(profile),
        metrics_(read_metric_table(in, profile.metrics)),
        modules_(in, profile.modules),
        count_(in.fitting(in.u64(), layout::kNodeSizeV2 + 8 * metrics_.size())),
        index_(count_) {}

  void read() {
    for (std::size_t position = 0; position < count_; ++position) {
      const std::uint32_t stored_id = in_.u32();
      const bool is_leaf = stored_id > layout::kMaxNodeId;
      const std::uint32_t id = is_leaf ? -stored_id : stored_id;
      const std::uint32_t parent_id = in_.u32();
      const std::uint16_t module = in_.u16();
      const std::uint64_t address = in_.u64();
      if (position == 0 && (parent_id != 0 || module != 0)) in_.fail("has a tree with no root");
      const std::uint32_t node =
          position == 0 ? add_root(id) : add_node(id, parent_id, module, address, is_leaf);
      if (id == 0 || id > layout::kMaxNodeId || !index_.add(id, node)) {
        in_.fail("has an invalid or repeated node id");
      }
      for (const StoredMetric& metric : metrics_) {
        const double value = metric.decode(in_.u64());
        if (value != 0) profile_.values.push_back({node, metric.index, value});
      }
    }
  }

 private:
  [[nodiscard]] NodeKind whole_kind() const {
    return profile_.thread == 0 ? NodeKind::kMain : NodeKind::kThread;
  }

  /// The file's root stands for the placeholder above the whole paths.
  std::uint32_t add_root(std::uint32_t id) {
    if (profile_.nodes.empty()) profile_.nodes.push_back({.id = id, .kind = NodeKind::kRoot});
    whole_ = add_placeholder(profile_, whole_kind());
    return whole_;
  }

  std::uint32_t add_node(std::uint32_t id, std::uint32_t parent_id, std::uint16_t module,
                         std::uint64_t address, bool is_leaf) {
    const auto parent = index_.find(parent_id);
    if (!parent) in_.fail("has a node before its parent");
    ProfileNode node{.id = id, .parent = *parent, .kind = NodeKind::kUnknown};
    if (module != 0) {
      node.kind = NodeKind::kFrame;
      node.module = modules_.at(module);
      node.address = LinkAddr{is_leaf ? address : address - 1};
    }
    if (node.parent == whole_) {
      if (const auto kind = placeholder_kind(node, address, is_leaf))
        node = {.id = id, .kind = *kind};
    }
    profile_.nodes.push_back(node);
    return profile_.nodes.size() - 1;
  }

  /// hpcrun marks a thread's base and its end with frames in its own libraries.
  [[nodiscard]] std::optional<NodeKind> placeholder_kind(const ProfileNode& node,
                                                         std::uint64_t address,
                                                         bool is_leaf) const {
    if (node.kind != NodeKind::kFrame) {
      if (address == layout::kPlaceholders[raw(whole_kind())]) return whole_kind();
      return address == layout::kPartialRootV2 ? std::optional(NodeKind::kPartial) : std::nullopt;
    }
    const std::string_view library = base_name(profile_.modules[node.module].path);
    if (library.starts_with("libmonitor.so")) return whole_kind();
    if (library.starts_with("libhpcrun.so") && is_leaf) return NodeKind::kNoActivity;
    return std::nullopt;
  }

  ByteReader& in_;
  Profile& profile_;
  std::vector<StoredMetric> metrics_;
  ModuleIndex modules_;
  std::size_t count_;
  NodeIndex index_;
  std::uint32_t whole_ = 0;
};

}  // namespace

void plan_v2(FilePlan& plan, const Profile& profile, const StoredTrees& earlier,
             StoredTrees& stored) {
  const std::uint64_t start = plan.offset();
  plan.copy(earlier.nodes);
  ByteWriter& out = plan.out();
  out.bytes(layout::kEpochMagic).u64(0).u64(1).u32(0);  // Flags, granularity, unused.
  out.u32(0);                                           // No pairs.
  write_metric_table(out, profile);
  write_load_map(out, profile);
  write_epoch_tree(out, profile);
  stored.nodes = plan.since(start);
}

void read_v2(ByteReader& in, Profile& profile) {
  if (in.at_end()) throw Malformed("it is truncated: it has no epoch");
  while (!in.at_end()) {
    if (in.take(layout::kEpochMagic.size()) != layout::kEpochMagic) in.fail("has a damaged epoch");
    if ((in.u64() & 1) != 0) throw Malformed("it uses logical unwinding, which cannot be read");
    in.take(12);
    for (std::size_t texts = 2 * in.fitting(in.u32(), 8); texts > 0; --texts) in.str();
    EpochTreeReader(in, profile).read();
  }
}

}  // namespace hpcsample::output
