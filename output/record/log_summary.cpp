#include "output/record/log_summary.hpp"

#include <fmt/core.h>

#include "output/format/held_share.hpp"

namespace hpcsample::output {

std::string log_summary(const SamplingStatistics& statistics,
                        const std::vector<MetricSpec>& metrics, std::uint64_t flushes,
                        std::optional<double> cpu_seconds) {
  const std::uint64_t samples = statistics.samples();
  const std::uint64_t partial = samples - statistics.samples_by_end[raw(WalkEnd::kBase)];
  const double covered = std::chrono::duration<double>(statistics.covered).count();
  const double held = held_share(statistics.held, statistics.covered, cpu_seconds);
  const auto per_second = [&](double amount) { return covered > 0 ? amount / covered : 0; };

  std::string text = fmt::format(
      "SAMPLING: threads: {}, requested rate: {:.1f} Hz, achieved rate: {:.1f} Hz, "
      "time held: {:.3f}%\nMEMORY: flushes: {}\nSTACKS: whole: {}",
      statistics.threads, metrics.empty() ? 0 : metrics[0].requested_hertz,
      per_second(static_cast<double>(statistics.polls)), 100 * held, flushes, samples - partial);
  for (std::size_t end = raw(WalkEnd::kBase) + 1; end < kWalkEndNames.size(); ++end) {
    const std::uint64_t count = statistics.samples_by_end[end];
    if (count > 0) text += fmt::format(", {}: {}", kWalkEndNames[end], count);
  }
  return text + fmt::format(
                    "\nSUMMARY: samples: {0} (recorded: {1}, blocked: {2}, errant: {3}, "
                    "trolled: {4}, yielded: 0),\n"
                    "         frames: {5} (trolled: {4})\n",
                    samples + statistics.lost, samples, statistics.lost, partial,
                    statistics.scanned, statistics.frames);
}

}  // namespace hpcsample::output
