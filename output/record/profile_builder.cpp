#include "output/record/profile_builder.hpp"

#include "output/format/layout.hpp"
#include "output/record/startup_frames.hpp"

namespace hpcsample::output {
namespace {

NodeKind placeholder_kind_of(std::uint32_t fixed, const Profile& profile) {
  switch (fixed) {
    case TreeData::kRoot:
      return NodeKind::kRoot;
    case TreeData::kWhole:
      return profile.thread == 0 ? NodeKind::kMain : NodeKind::kThread;
    case TreeData::kPartial:
      return NodeKind::kPartial;
    default:
      return NodeKind::kNoActivity;
  }
}

bool placeholder_is_written(const TreeData& tree, std::uint32_t fixed, FileVersion version) {
  const TreeData::Node& node = tree.nodes[fixed];
  const bool is_a_root =
      fixed == TreeData::kRoot || (fixed == TreeData::kPartial && version == FileVersion::k2);
  return is_a_root || node.last_child != 0 || node.traced != 0 || node.row != TreeData::kNoRow;
}

}  // namespace

std::optional<std::uint16_t> ProfileBuilder::place_of(ModuleId id, const std::string& executable) {
  if (const auto known = places_.find(id); known != places_.end()) return known->second;
  auto module = registry_.find(id);
  if (!module || modules_.size() + 1 >= layout::kFirstSpecialModule) return std::nullopt;
  const bool is_executable = !modules_[0] && module->entry.path == executable;
  const std::uint16_t place = is_executable ? 0 : modules_.size();
  (is_executable ? modules_[0] : modules_.emplace_back()) = std::move(module);
  return places_[id] = place;
}

ProfileNode ProfileBuilder::frame_node(const TreeData::Node& node, const Profile& profile) {
  const auto place = place_of(ModuleId{node.module}, profile.program_path);
  if (!place) return {.kind = NodeKind::kUnknown};
  return {.address = node.address, .module = *place};
}

void ProfileBuilder::add_tree(const TreeData& tree, Profile& profile) {
  const std::vector<bool> startup = find_startup_frames(tree, registry_);
  std::vector<std::uint32_t> written_as(tree.nodes.size());
  profile.nodes.reserve(tree.nodes.size());
  for (std::uint32_t index = 0; index < tree.nodes.size(); ++index) {
    const TreeData::Node& node = tree.nodes[index];
    const bool is_frame = index >= TreeData::kFirstFrame;
    if (is_frame ? startup[index] : !placeholder_is_written(tree, index, profile.version)) {
      // Its module is still listed: reports take a program without the C library for a static one.
      if (is_frame) place_of(ModuleId{node.module}, profile.program_path);
      written_as[index] = written_as[node.parent];
      continue;
    }
    ProfileNode written = is_frame ? frame_node(node, profile)
                                   : ProfileNode{.kind = placeholder_kind_of(index, profile)};
    written.id = tree.id(index);
    written.parent = written_as[node.parent];
    written_as[index] = profile.nodes.size();
    profile.nodes.push_back(written);
    const std::span<const double> values = tree.values_of(node);
    for (std::uint32_t metric = 0; metric < values.size(); ++metric) {
      if (values[metric] > 0) profile.values.push_back({written_as[index], metric, values[metric]});
    }
  }
  for (const auto& [place, seconds] : tree.waits) {
    profile.waits.push_back({written_as[place.first], std::string(place.second), seconds});
  }
  if (tree.nodes.empty() && profile.version == FileVersion::k2) {  // An epoch always has its roots.
    profile.nodes = {{.id = tree.first_id, .kind = NodeKind::kRoot},
                     {.id = tree.first_id + 2 * TreeData::kPartial, .kind = NodeKind::kPartial}};
  }
  for (const auto& module : modules_) {
    profile.modules.push_back(module ? module->entry : ModuleEntry{.path = profile.program_path});
  }
}

std::vector<Metric> describe_metrics(const std::vector<MetricSpec>& specs,
                                     const ThreadTally& tally) {
  std::vector<Metric> metrics;
  for (std::size_t index = 0; index < specs.size(); ++index) {
    const MetricSpec& spec = specs[index];
    const MetricTally& counted = tally.metrics[index];
    const bool is_time = spec.kind == MetricKind::kTime;
    metrics.push_back(
        {.name = spec.name,
         .description = is_time ? "" : spec.description,
         .is_time = is_time,
         .by_frequency = spec.by_frequency && !is_time,
         .multiplexed = counted.multiplexed,
         .requested_hertz = spec.requested_hertz,
         .samples = counted.samples,
         .quantum = counted.running_sum > 0 ? counted.running_squares / counted.running_sum : 0});
  }
  return metrics;
}

}  // namespace hpcsample::output
