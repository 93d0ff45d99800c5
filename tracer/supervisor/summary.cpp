#include "tracer/supervisor/summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "fnbounds/base/text.hpp"
#include "output/format/held_share.hpp"

namespace hpcsample::tracer {
namespace {

constexpr std::size_t kLongestName = 56;
/// A thread that lives for fewer periods can miss them all, with the time that its start takes.
constexpr double kPeriodsOfShortThread = 4;
/// Fewer polls than this say little about the rate.
constexpr double kPollsToJudgeRate = 40;
constexpr double kLowRateShare = 0.25;

double in_seconds(Nanos time) { return std::chrono::duration<double>(time).count(); }

double ratio(double part, double whole) { return whole > 0 ? part / whole : 0; }

std::string counted(std::uint64_t count, const char* one, const char* many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

double achieved_rate(const output::RunTotals& totals) {
  return ratio(static_cast<double>(totals.polls), in_seconds(totals.covered));
}

/// Rounded down, so that 100% means every one.
std::string whole_stacks(const output::RunTotals& totals) {
  const double share = ratio(static_cast<double>(totals.samples_by_end[raw(WalkEnd::kBase)]),
                             static_cast<double>(totals.samples));
  return fmt::format("{:.1f}% whole stacks", std::floor(share * 1000) / 10);
}

std::string shortened(const std::string& name) {
  if (text_width(name) <= kLongestName) return name;
  return std::string(leading_columns(name, kLongestName - 3)) + "...";
}

std::optional<double> cpu_seconds(const SummaryFacts& facts) {
  for (std::size_t metric = 0; metric < facts.totals.metric_totals.size(); ++metric) {
    if (facts.run.metrics[metric].name == "CPUTIME") return facts.totals.metric_totals[metric];
  }
  return std::nullopt;
}

std::string time_line(const SummaryFacts& facts) {
  std::string line =
      fmt::format("{}: {:.2f} s", printable(facts.run.program), in_seconds(facts.elapsed));
  if (facts.run.rank) line += fmt::format(" on rank {}", *facts.run.rank);
  if (const auto cpu = cpu_seconds(facts)) line += fmt::format(", {:.2f} s of CPU time", *cpu);
  return line + fmt::format(" in {}, {}\n", counted(facts.totals.processes, "process", "processes"),
                            counted(facts.totals.threads, "thread", "threads"));
}

std::string why_no_samples(const SummaryFacts& facts) {
  const output::RunTotals& totals = facts.totals;
  const output::MetricSpec& first = facts.run.metrics.front();
  if (first.kind != output::MetricKind::kTime) return "the events were too few for their rate";
  const double short_life = kPeriodsOfShortThread / first.requested_hertz;
  if (in_seconds(facts.elapsed) < short_life) return "it was over too soon";
  if (ratio(in_seconds(totals.covered), static_cast<double>(totals.threads)) < short_life) {
    return "each thread ended too soon; raise the rate";
  }
  const bool samples_waits =
      std::any_of(facts.run.metrics.begin(), facts.run.metrics.end(),
                  [](const output::MetricSpec& metric) { return metric.name == "REALTIME"; });
  if (!samples_waits && cpu_seconds(facts).value_or(0) < short_life) {
    return "it hardly used a CPU; add -e REALTIME to see where it waits";
  }
  return "hpcsample got no CPU while it ran";
}

std::string loss_lines(const output::RunTotals& totals) {
  std::string lines;
  for (const output::Loss& loss : totals.losses) lines += "  " + loss.text() + "\n";
  return lines;
}

std::string samples_line(const SummaryFacts& facts) {
  const output::RunTotals& totals = facts.totals;
  if (totals.samples == 0) return "  no samples: " + why_no_samples(facts) + "\n";
  std::string line = "  " + counted(totals.samples, "sample", "samples");
  const bool timed = facts.run.metrics.front().kind == output::MetricKind::kTime;
  if (timed) line += fmt::format(" at {:.0f} Hz", achieved_rate(totals));
  line += ", " + whole_stacks(totals);
  if (totals.lost > 0) line += fmt::format(", {} lost", totals.lost);
  const double held = output::held_share(totals.held, totals.covered, cpu_seconds(facts));
  return line + fmt::format(", threads held {:.2f}% of the time\n", 100 * held);
}

std::string function_lines(const SummaryFacts& facts) {
  const auto& functions = facts.totals.top_functions;
  if (functions.empty()) return {};
  std::size_t width = 0;
  for (const auto& function : functions)
    width = std::max(width, text_width(shortened(function.name)));
  std::string lines =
      fmt::format("  top functions by {}:\n", printable(facts.run.metrics.front().name));
  for (const auto& function : functions) {
    lines += fmt::format("  {:6.1f}%  {:{}}  {}\n",
                         100 * ratio(function.value, facts.totals.metric_totals.front()),
                         shortened(function.name), width, printable(base_name(function.module)));
  }
  return lines;
}

}  // namespace

std::string summary_text(const SummaryFacts& facts) {
  const std::string directory = printable(shell_quoted(facts.directory));
  return time_line(facts) + samples_line(facts) + function_lines(facts) + loss_lines(facts.totals) +
         fmt::format("  measurements{}: {}\n  next: hpcsample report {}",
                     facts.totals.losses.empty() ? "" : " (incomplete)", directory, directory);
}

std::string status_text(const output::RunTotals& totals, Nanos elapsed) {
  return fmt::format("hpcsample: {:.0f} s, {}, {}, {}; Ctrl-C ends", in_seconds(elapsed),
                     counted(totals.threads, "thread", "threads"),
                     counted(totals.samples, "sample", "samples"), whole_stacks(totals));
}

std::optional<std::string> rate_shortfall(const output::RunInfo& run,
                                          const output::RunTotals& totals) {
  const output::MetricSpec& first = run.metrics.front();
  const double promised = in_seconds(totals.covered) * first.requested_hertz;
  // Short threads are polled once or not at all, and the start of each takes some time.
  const double judged = promised - kPeriodsOfShortThread * static_cast<double>(totals.threads);
  if (first.kind != output::MetricKind::kTime || judged < kPollsToJudgeRate ||
      static_cast<double>(totals.polls) >= kLowRateShare * judged) {
    return std::nullopt;
  }
  return fmt::format("{:.0f} Hz in place of {:.0f}", achieved_rate(totals), first.requested_hertz);
}

std::string lowered_rate_text(const output::RunTotals& totals, std::optional<double> max_overhead) {
  return fmt::format(
      "lowered the sampling rate at times, to {:.0f} Hz overall, {}; times are still "
      "weighted truly",
      achieved_rate(totals),
      max_overhead ? fmt::format("to keep within --max-overhead {:g}%", *max_overhead * 100)
                   : "so that the program could still run");
}

}  // namespace hpcsample::tracer
