#pragma once

#include <optional>
#include <string>

#include "output/record/measurement.hpp"
#include "tracer/proc/thread_probe.hpp"

namespace hpcsample::tracer {

struct SummaryFacts {
  const output::RunInfo& run;
  const output::RunTotals& totals;
  const std::string& directory;
  Nanos elapsed{};
};

/// The few lines with which a run ends.
std::string summary_text(const SummaryFacts& facts);

/// One line, while attached.
std::string status_text(const output::RunTotals& totals, Nanos elapsed);

/// "12 Hz in place of 200", if the threads were polled far less often than the timers ask.
std::optional<std::string> rate_shortfall(const output::RunInfo& run,
                                          const output::RunTotals& totals);

/// For a run whose rate had to be lowered.
std::string lowered_rate_text(const output::RunTotals& totals, std::optional<double> max_overhead);

}  // namespace hpcsample::tracer
