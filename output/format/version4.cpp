#include <algorithm>

#include "output/format/layout.hpp"
#include "output/format/node_index.hpp"
#include "output/format/tables.hpp"
#include "output/format/versions.hpp"

namespace hpcsample::output {
namespace {

using Sections = std::array<FileRange, layout::kSections>;

/// A file has one root, so a continuation hangs under the first tree's.
void plan_tree(FilePlan& plan, const Profile& profile, const StoredTrees& earlier,
               StoredTrees& stored) {
  const auto& nodes = profile.nodes;
  const std::size_t first = earlier.root_id != 0 && !nodes.empty() ? 1 : 0;
  stored.root_id = earlier.root_id != 0 || nodes.empty() ? earlier.root_id : nodes[0].id;
  ByteWriter& out = plan.out();
  out.u64(earlier.nodes.size / layout::kNodeSizeV4 + nodes.size() - first);
  const std::uint64_t start = plan.offset();
  plan.copy(earlier.nodes);
  for (std::size_t index = first; index < nodes.size(); ++index) {
    const ProfileNode& node = nodes[index];
    out.u32(node.id).u32(index == 0         ? 0
                         : node.parent == 0 ? stored.root_id
                                            : nodes[node.parent].id);
    if (node.kind == NodeKind::kFrame) {
      out.u16(node.module + 1).u64(raw(node.address));
    } else {
      out.u16(0).u64(layout::kPlaceholders[raw(node.kind)]);
    }
    out.u8(1);  // Obtained by unwinding: hpcprof rejects anything else.
  }
  stored.nodes = plan.since(start);
}

void write_id_tuple(ByteWriter& out, const Profile& profile) {
  out.u16(2 + (profile.core ? 1 : 0) + (profile.rank ? 1 : 0));
  out.u16(layout::kNodeTag).u64(profile.host_id).u64(0);
  if (profile.core) out.u16(layout::kCoreTag).u64(*profile.core).u64(*profile.core);
  if (profile.rank) out.u16(layout::kRankTag).u64(*profile.rank).u64(*profile.rank);
  out.u16(layout::kThreadTag).u64(profile.thread).u64(profile.thread);
}

void plan_values(FilePlan& plan, const Profile& profile, const StoredTrees& earlier,
                 StoredTrees& stored) {
  const auto& values = profile.values;
  const std::uint64_t earlier_values = earlier.values.size / layout::kValueSize;
  ByteWriter index;
  for (std::size_t at = 0; at < values.size(); ++at) {
    const std::uint32_t node = values[at].node;
    if (at > 0 && values[at - 1].node == node) continue;
    index.u32(node == 0 ? stored.root_id : profile.nodes[node].id).u64(earlier_values + at);
  }
  ByteWriter& out = plan.out();
  write_id_tuple(out, profile);
  out.u64(earlier_values + values.size());
  out.u32((earlier.index.size + index.size()) / layout::kIndexEntrySize);

  std::uint64_t start = plan.offset();
  plan.copy(earlier.values);
  for (const NodeValue& value : values) out.f64(value.value).u16(value.metric);
  stored.values = plan.since(start);

  start = plan.offset();
  plan.copy(earlier.index);
  out.bytes(index.take());
  stored.index = plan.since(start);
  out.u32(layout::kIndexEnd).u64(earlier_values + values.size());
}

Sections read_footer(std::string_view file, std::size_t header_size) {
  if (file.size() < layout::kFooterSize || !file.ends_with(layout::kFooterMagic)) {
    throw Malformed(kMissingFooter);
  }
  const std::size_t body = file.size() - layout::kFooterSize;
  ByteReader in(file.substr(body), "footer");
  Sections sections;
  std::uint64_t reached = 0;
  for (FileRange& section : sections) {
    const std::uint64_t start = in.u64();
    const std::uint64_t end = in.u64();
    if (start > end || end > body) in.fail("points outside the file");
    if (start < std::exchange(reached, end)) in.fail("has sections that overlap");
    section = {start, end - start};
  }
  if (sections[layout::kHeader].size != header_size || in.u64() != body) {
    in.fail("does not fit the file");
  }
  return sections;
}

/// A count that is too small would otherwise drop entries without a trace.
void require_end(const ByteReader& in) {
  if (!in.at_end()) in.fail("is longer than its counts say");
}

NodeKind kind_under_root(std::uint64_t code) {
  for (const NodeKind kind :
       {NodeKind::kMain, NodeKind::kThread, NodeKind::kPartial, NodeKind::kNoActivity}) {
    if (layout::kPlaceholders[raw(kind)] == code) return kind;
  }
  return NodeKind::kUnknown;
}

NodeIndex read_tree(ByteReader in, const ModuleIndex& modules, Profile& profile) {
  const std::size_t count = in.fitting(in.u64(), layout::kNodeSizeV4);
  NodeIndex index(count);
  profile.nodes.reserve(count + 1);
  std::uint32_t adopter = 0;  // Of frames directly under the root, as in flat profiles.
  for (std::size_t position = 0; position < count; ++position) {
    ProfileNode node{.id = in.u32(), .kind = NodeKind::kUnknown};
    const std::uint32_t parent_id = in.u32();
    const std::uint16_t module = in.u16();
    const std::uint64_t address = in.u64();
    in.u8();
    if (position == 0) {
      const bool is_root = module == 0 && address == layout::kPlaceholders[raw(NodeKind::kRoot)];
      if (parent_id != 0 || !is_root) in.fail("does not begin with the root");
      node.kind = NodeKind::kRoot;
    } else if (parent_id != 0 || module < layout::kFirstSpecialModule) {  // Not a GPU's own root.
      const auto parent = index.find(parent_id);
      if (!parent) in.fail("has a node before its parent");
      node.parent = *parent;
    }
    if (module != 0 && module < layout::kFirstSpecialModule) {
      node.kind = NodeKind::kFrame;
      node.module = modules.at(module);
      node.address = LinkAddr{address};
    } else if (position > 0 && node.parent == 0) {
      node.kind = kind_under_root(address);
    }
    if (node.parent == 0 && (node.kind == NodeKind::kFrame || node.kind == NodeKind::kUnknown)) {
      if (adopter == 0) adopter = add_placeholder(profile, NodeKind::kPartial);
      node.parent = adopter;
    }
    if (node.id == 0 || node.id > layout::kMaxNodeId || !index.add(node.id, profile.nodes.size())) {
      in.fail("has an invalid or repeated node id");
    }
    profile.nodes.push_back(node);
  }
  require_end(in);
  return index;
}

void read_id_tuple(ByteReader& in, Profile& profile) {
  const std::size_t elements = in.u16();
  if (elements == 0) throw Malformed("its id tuple is empty");
  for (std::size_t element = 0; element < elements; ++element) {
    const std::uint16_t kind = in.u16() & layout::kTupleKindMask;
    in.u64();
    const auto id = static_cast<int>(in.u64() & INT32_MAX);
    if (kind == (layout::kRankTag & layout::kTupleKindMask)) profile.rank = id;
    if (kind == (layout::kCoreTag & layout::kTupleKindMask)) profile.core = id;
    if (kind == (layout::kThreadTag & layout::kTupleKindMask)) profile.thread = id;
  }
}

void read_values(ByteReader in, const NodeIndex& index, const std::vector<StoredMetric>& metrics,
                 Profile& profile) {
  read_id_tuple(in, profile);
  const std::size_t total = in.fitting(in.u64(), layout::kValueSize);
  const std::size_t nodes = in.fitting(in.u32(), layout::kIndexEntrySize);
  ByteReader values(in.take(total * layout::kValueSize), "table of values");
  profile.values.reserve(total);
  std::uint32_t id = in.u32();
  std::uint64_t position = in.u64();
  if (position != 0) in.fail("has an index out of order");
  std::vector<bool> has_values(profile.nodes.size());
  for (std::size_t entry = 0; entry < nodes; ++entry) {
    const auto node = index.find(id);
    if (!node) in.fail("names a node that is not in its tree");
    // Each tree of a continued file may have values for the root.
    if (has_values[*node] && *node != 0) in.fail("names a node twice");
    has_values[*node] = true;
    id = in.u32();
    const std::uint64_t end = in.u64();
    if (end < position || end > total) in.fail("has an index out of order");
    for (; position < end; ++position) {
      const std::uint64_t bits = values.u64();
      const std::uint16_t metric = values.u16();
      if (metric >= metrics.size()) in.fail("names a metric that is not in its metric table");
      const double value = metrics[metric].decode(bits);
      if (value != 0) profile.values.push_back({*node, metrics[metric].index, value});
    }
  }
  if (id != layout::kIndexEnd || position != total) in.fail("has an index that does not end");
  require_end(in);
}

}  // namespace

void plan_v4(FilePlan& plan, const Profile& profile, const StoredTrees& earlier,
             StoredTrees& stored) {
  ByteWriter& out = plan.out();
  // Sections follow each other without hpcrun's padding, which no reader needs.
  std::array<std::uint64_t, layout::kSections + 1> starts{};
  starts[layout::kLoadMap] = plan.offset();
  write_load_map(out, profile);
  starts[layout::kTree] = plan.offset();
  plan_tree(plan, profile, earlier, stored);
  starts[layout::kMetrics] = plan.offset();
  write_metric_table(out, profile);
  starts[layout::kKinds] = plan.offset();
  out.u16(layout::kTupleKinds.size());
  std::uint16_t kind = 0;
  for (const std::string_view name : layout::kTupleKinds) out.u16(kind++).str(name);
  starts[layout::kValues] = plan.offset();
  plan_values(plan, profile, earlier, stored);
  starts.back() = plan.offset();
  for (std::size_t section = 0; section < layout::kSections; ++section) {
    out.u64(starts[section]).u64(starts[section + 1]);
  }
  out.u64(starts.back()).bytes(layout::kFooterMagic);
}

void read_v4(std::string_view file, std::size_t header_size, Profile& profile) {
  const Sections sections = read_footer(file, header_size);
  const auto open = [&](layout::ElfSection section, const char* name) {
    return ByteReader(file.substr(sections[section].offset, sections[section].size), name);
  };
  ByteReader load_map = open(layout::kLoadMap, "load map");
  const ModuleIndex modules(load_map, profile.modules);
  require_end(load_map);
  ByteReader metric_table = open(layout::kMetrics, "metric table");
  const std::vector<StoredMetric> metrics = read_metric_table(metric_table, profile.metrics);
  require_end(metric_table);
  const NodeIndex index = read_tree(open(layout::kTree, "tree"), modules, profile);
  read_values(open(layout::kValues, "table of values"), index, metrics, profile);
}

}  // namespace hpcsample::output
