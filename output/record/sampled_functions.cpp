#include "output/record/sampled_functions.hpp"

#include <algorithm>
#include <map>

#include "output/loops/loop_saving.hpp"

namespace hpcsample::output {
namespace {

/// Rarer functions differ from rank to rank, so that every rank would have some to add.
constexpr double kLeastLoopShare = 0.0025;
/// In CPU seconds or events. A thread that only waits has no loops worth keeping.
constexpr double kLeastLoopTotal = 0.02;
constexpr double kLeastLoopSamples = 1.5;

/// Of the first metric.
std::vector<double> inclusive_values(const TreeData& tree) {
  std::vector<double> inclusive(tree.nodes.size());
  for (std::size_t index = tree.nodes.size(); index-- > 0;) {
    const std::span<const double> values = tree.values_of(tree.nodes[index]);
    if (!values.empty()) inclusive[index] += values[0];
    if (index != TreeData::kRoot) inclusive[tree.nodes[index].parent] += inclusive[index];
  }
  return inclusive;
}

}  // namespace

void SampledFunctions::save_loops(const TreeData& tree, std::uint64_t samples, pid_t process,
                                  const ModuleTable& modules, NameSaver& saver) {
  const std::vector<double> inclusive = inclusive_values(tree);
  if (samples == 0 || inclusive.empty() || inclusive[TreeData::kRoot] < kLeastLoopTotal) return;
  const double least =
      inclusive[TreeData::kRoot] * std::max(kLeastLoopShare, kLeastLoopSamples / samples);
  std::map<std::pair<ModuleId, LinkAddr>, double> totals;
  for (std::size_t index = TreeData::kFirstFrame; index < tree.nodes.size(); ++index) {
    const TreeData::Node& node = tree.nodes[index];
    if (inclusive[index] > 0) totals[{ModuleId{node.module}, node.function}] += inclusive[index];
  }
  std::map<ModuleId, std::vector<LinkAddr>> fresh;
  for (const auto& [function, total] : totals) {
    if (total >= least && asked_.insert(function).second) {
      fresh[function.first].push_back(function.second);
    }
  }
  for (auto& [id, functions] : fresh) {
    const auto module = modules.find(id);
    if (!module || module->description.kind != fnbounds::ModuleKind::kFile ||
        !module->description.functions) {
      continue;
    }
    saver.do_last(
        [wanted = WantedLoops{module->description, module->entry, process, std::move(functions)}](
            NameFiles& files, const std::function<bool()>& has_time) {
          output::save_loops(wanted, files, has_time);
        });
  }
}

}  // namespace hpcsample::output
