#include "output/record/context_tree.hpp"

#include <algorithm>
#include <utility>

namespace hpcsample::output {
namespace {

bool same_context(const TreeData::Node& a, const TreeData::Node& b) {
  return a.address == b.address && a.parent == b.parent && a.module == b.module &&
         a.is_leaf == b.is_leaf;
}

bool same_function(const Frame& a, const Frame& b) {
  return a.function == b.function && a.module == b.module;
}

}  // namespace

ContextTree::ContextTree(std::size_t metrics, bool retain_recursion, std::uint64_t run_start)
    : data_{.metrics = metrics, .slices = SliceTable(run_start)},
      retain_recursion_(retain_recursion) {}

std::uint32_t ContextTree::placeholder(TreeData::Fixed which) {
  if (data_.nodes.empty()) data_.nodes.resize(TreeData::kFirstFrame);
  return which;
}

/// Most of a path is that of the sample before, so the child visited last is tried first.
inline std::uint32_t ContextTree::child(std::uint32_t parent, const Frame& frame, bool is_leaf) {
  const std::uint32_t last = data_.nodes[parent].last_child;
  const TreeData::Node& node = data_.nodes[last];
  const bool same = last != 0 && node.address == frame.address &&
                    node.module == raw(frame.module) && (node.is_leaf != 0) == is_leaf;
  return same ? last : find_or_add(parent, frame, is_leaf);
}

std::uint32_t ContextTree::insert(const CallPath& path) {
  const std::vector<Frame>& frames = path.frames;
  const bool whole = path.end == WalkEnd::kBase && !frames.empty();
  std::uint32_t node = placeholder(whole ? TreeData::kWhole : TreeData::kPartial);
  if (frames.empty()) return child(node, Frame{}, true);
  const Frame* const leaf = frames.data();
  const bool folds = !retain_recursion_;
  bool called_by_itself = false;
  for (const Frame* frame = &frames.back(); frame != leaf; --frame) {
    const bool calls_itself = folds && same_function(*frame, frame[-1]);
    if (!calls_itself || !called_by_itself) node = child(node, *frame, false);
    called_by_itself = calls_itself;
  }
  return child(node, frames.front(), true);
}

std::uint32_t ContextTree::find_or_add(std::uint32_t parent, const Frame& frame, bool is_leaf) {
  // Addresses outside every module have one placeholder in the file, so they have one node.
  const bool mapped = frame.module != ModuleId::kNone;
  const TreeData::Node key{.address = mapped ? frame.address : LinkAddr{},
                           .function = mapped ? frame.function : LinkAddr{},
                           .parent = parent,
                           .module = raw(frame.module),
                           .is_leaf = is_leaf};
  if (2 * data_.nodes.size() >= table_.size()) grow_table();
  std::uint32_t& slot = slot_of(key);
  if (slot == 0) {
    data_.nodes.push_back(key);
    slot = data_.nodes.size() - 1;
  }
  data_.nodes[parent].last_child = slot;
  return slot;
}

std::uint32_t& ContextTree::slot_of(const TreeData::Node& key) {
  constexpr std::uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
  const std::uint64_t origin = std::uint64_t{key.parent} << 20 ^ key.module;
  const std::uint64_t hash = (raw(key.address) ^ origin * kGoldenRatio) * kGoldenRatio;
  for (std::size_t at = hash >> 32;; ++at) {
    std::uint32_t& slot = table_[at & (table_.size() - 1)];
    if (slot == 0 || same_context(data_.nodes[slot], key)) return slot;
  }
}

void ContextTree::grow_table() {
  table_.assign(std::max<std::size_t>(32, 2 * table_.size()), 0);
  for (std::uint32_t index = TreeData::kFirstFrame; index < data_.nodes.size(); ++index) {
    slot_of(data_.nodes[index]) = index;
  }
}

double ContextTree::add_value(std::uint32_t node, std::size_t metric, double value, TimeSpan span) {
  std::uint32_t& row = data_.nodes[node].row;
  if (row == TreeData::kNoRow) {
    row = data_.values.size() / data_.metrics;
    data_.values.resize(data_.values.size() + data_.metrics);
  }
  data_.slices.add(data_.series(row, metric), value, span);
  return data_.values[row * data_.metrics + metric] += value;
}

void ContextTree::add_fault_time(std::uint32_t node, double seconds, TimeSpan span) {
  data_.slices.add(data_.series(data_.nodes[node].row, data_.metrics), seconds, span);
}

double ContextTree::add_wait(std::uint32_t node, std::string_view call, double seconds) {
  return data_.waits[{node, call}] += seconds;
}

std::uint32_t ContextTree::retain(std::uint32_t node) {
  data_.nodes[node].traced = 1;
  return data_.id(node);
}

std::size_t ContextTree::bytes() const {
  return data_.nodes.capacity() * sizeof(TreeData::Node) +
         data_.values.capacity() * sizeof(double) + table_.capacity() * sizeof(std::uint32_t) +
         data_.slices.bytes();
}

TreeData ContextTree::release() {
  table_ = std::vector<std::uint32_t>();
  const auto next_id = static_cast<std::uint32_t>(data_.first_id + 2 * data_.nodes.size());
  return std::exchange(data_, TreeData{.metrics = data_.metrics,
                                       .first_id = next_id,
                                       .slices = SliceTable(data_.slices.origin())});
}

}  // namespace hpcsample::output
