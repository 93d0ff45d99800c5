#include "output/analysis/clock_events.hpp"

#include <algorithm>
#include <cctype>

namespace hpcsample::report {
namespace {

/// As perf or libpfm4 spells it: `cpu-clock:u`, `perf::TASK-CLOCK`, `PERF_COUNT_SW_CPU_CLOCK`.
bool is_clock_event(std::string spelling) {
  std::transform(spelling.begin(), spelling.end(), spelling.begin(),
                 [](unsigned char letter) { return letter == '_' ? '-' : std::tolower(letter); });
  std::string_view name = spelling;
  for (const std::string_view prefix : {"perf::", "perf-count-sw-"}) {
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  }
  name = name.substr(0, name.find(':'));
  return name == "cpu-clock" || name == "task-clock";
}

}  // namespace

output::Profile with_clocks_in_seconds(output::Profile profile) {
  for (std::size_t index = 0; index < profile.metrics.size(); ++index) {
    output::Metric& metric = profile.metrics[index];
    if (metric.is_time || !is_clock_event(metric.name)) continue;
    metric.is_time = true;
    metric.quantum /= 1e9;
    for (output::NodeValue& value : profile.values) {
      if (value.metric == index) value.value /= 1e9;
    }
  }
  return profile;
}

}  // namespace hpcsample::report
