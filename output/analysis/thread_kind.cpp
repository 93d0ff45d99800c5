#include "output/analysis/thread_kind.hpp"

#include <algorithm>
#include <array>

#include "output/analysis/dataset.hpp"

namespace hpcsample::report {
namespace {

constexpr double kIdleShare = 0.1;
constexpr std::array<std::string_view, 10> kWrapperPrograms = {
    "sh", "bash", "dash", "zsh", "ksh", "csh", "tcsh", "busybox", "time", "timeout"};

bool hardly_ran(const output::Profile& profile, const PlacedProfile& placed) {
  const bool has_cpu_time =
      std::any_of(profile.metrics.begin(), profile.metrics.end(),
                  [](const output::Metric& metric) { return metric.name == kCpuTime; });
  double running = 0;
  double wall = 0;
  for (const output::NodeValue& value : profile.values) {
    const std::string& metric = profile.metrics[value.metric].name;
    if (metric == kCpuTime) running += value.value;
    if (metric != kRealTime) continue;
    wall += value.value;
    if (!has_cpu_time && placed.activities[value.node] == ActivityKind::kComputing) {
      running += value.value;
    }
  }
  return running < kIdleShare * wall;
}

bool belongs_to_runtime(const output::Profile& profile, const PlacedProfile& placed,
                        const SiteNamer& namer, const NameTable& names) {
  bool in_program = false;
  bool beyond_libc = false;
  for (std::size_t index = 0; index < profile.nodes.size(); ++index) {
    const output::ProfileNode& node = profile.nodes[index];
    if (node.kind != output::NodeKind::kFrame) continue;
    in_program = in_program || profile.modules[node.module].path == profile.program_path;
    for (const SiteId site : namer.sites(placed.sites[index])) {
      const FunctionRole& role = names[names[site].function].role;
      if (role.idle_loop) return true;
      in_program = in_program || names.module(names[site].function) == "[python]";
      beyond_libc = beyond_libc || !role.system;
    }
  }
  // With libc's frames alone, a tail call or a broken walk has hidden whose thread it is.
  return beyond_libc && !in_program;
}

}  // namespace

bool belongs_to_launcher(const output::Profile& profile, bool run_has_ranks) {
  const std::string& program = profile.program_name;
  return !profile.rank &&
         (run_has_ranks || program == "orted" || program == "prted" || program == "prte");
}

bool is_idle_helper(const output::Profile& profile, const PlacedProfile& placed,
                    const SiteNamer& namer, const NameTable& names) {
  if (profile.thread != 0) {
    return hardly_ran(profile, placed) && belongs_to_runtime(profile, placed, namer, names);
  }
  const bool is_wrapper = std::find(kWrapperPrograms.begin(), kWrapperPrograms.end(),
                                    profile.program_name) != kWrapperPrograms.end();
  return profile.rank && is_wrapper && hardly_ran(profile, placed);
}

}  // namespace hpcsample::report
