#pragma once

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "output/format/profile.hpp"
#include "output/record/module_table.hpp"
#include "output/record/thread_profile.hpp"

namespace hpcsample::output {

/// Turns one thread's trees into the tables of a Profile. Modules keep their place in the load map
/// from one tree to the next, the executable first.
class ProfileBuilder {
 public:
  explicit ProfileBuilder(const ModuleTable& registry) : registry_(registry) {}

  /// Fills in modules, nodes, values and waits. The version, program and thread are already set.
  void add_tree(const TreeData& tree, Profile& profile);
  /// Those in the load map. The executable's place is null until a frame lies in it.
  [[nodiscard]] const auto& modules() const { return modules_; }

 private:
  std::optional<std::uint16_t> place_of(ModuleId id, const std::string& executable);
  ProfileNode frame_node(const TreeData::Node& node, const Profile& profile);

  const ModuleTable& registry_;
  std::vector<std::shared_ptr<const RecordedModule>> modules_{nullptr};
  std::unordered_map<ModuleId, std::uint16_t> places_;
};

std::vector<Metric> describe_metrics(const std::vector<MetricSpec>& specs,
                                     const ThreadTally& tally);

}  // namespace hpcsample::output
