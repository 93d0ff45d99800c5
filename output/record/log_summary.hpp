#pragma once

#include <optional>
#include <string>
#include <vector>

#include "output/format/profile.hpp"
#include "output/record/settings.hpp"

namespace hpcsample::output {

/// The lines that end a process's log: ours, then hpcrun's `SUMMARY`.
std::string log_summary(const SamplingStatistics& statistics,
                        const std::vector<MetricSpec>& metrics, std::uint64_t flushes,
                        std::optional<double> cpu_seconds);

}  // namespace hpcsample::output
