#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "output/analysis/imbalance.hpp"
#include "output/analysis/overview.hpp"
#include "output/analysis/quantity.hpp"
#include "output/analysis/totals.hpp"
#include "output/findings/detectors.hpp"

namespace hpcsample::report {
namespace {

/// Of the slowest one's work. Equal work takes unequal times by less, through caches and clocks.
constexpr double kLeastExcess = 0.15;
/// Up to this slowdown, wall time tells work as well as CPU time does, and has blocked work too.
constexpr double kCalmSlowdown = 1.1;

/// The largest of many equal members lies above their mean by chance alone.
bool is_uneven(const RunFacts& run, std::size_t metric, double most, double mean,
               std::size_t members) {
  const double deviation = std::sqrt(run.data.metrics[metric].quantum * mean);
  return most - mean >
             std::max(kLeastExcess * most, deviation * (1 + std::sqrt(2 * std::log(members)))) &&
         run.is_well_sampled(metric, most - mean);
}

bool is_uneven(const RunFacts& run, std::size_t metric, const Balance& balance) {
  return !balance.empty() && is_uneven(run, metric, balance.slowest().split.working(),
                                       balance.mean_work(), balance.members.size());
}

/// The function's own line with most time, calls included.
SourceLine hottest_line(const RunFacts& run, FunctionId function) {
  SourceLine hottest;
  double most = 0;
  for (const LineTotal& line : line_totals(run.data.lines, run.names, run.cpu)) {
    if (line.function != function || line.costs[run.cpu].inclusive <= most) continue;
    most = line.costs[run.cpu].inclusive;
    hottest = line.source;
  }
  return hottest;
}

/// The longest wall time for which one thread of the rank worked.
double longest_work_in_rank(const RunFacts& run, int rank) {
  double longest = 0;
  for (const ThreadSummary& thread : run.data.threads) {
    if (run.data.processes[thread.process].rank != rank) continue;
    longest = std::max(longest, thread.splits[run.wall.value_or(run.cpu)].working());
  }
  return longest;
}

void find_uneven_ranks(const RunFacts& run, std::vector<Finding>& findings) {
  const std::size_t metric = run.slowdown < kCalmSlowdown ? run.wall.value_or(run.cpu) : run.cpu;
  const Balance& balance = run.data.rank_balance[metric];
  if (!is_uneven(run, metric, balance)) return;
  const Member& slowest = balance.slowest();
  const double saving =
      longest_work_in_rank(run, slowest.number) * balance.gain() / slowest.split.working();
  const Member* idlest = nullptr;
  for (const Member& member : run.data.rank_balance[run.wall.value_or(run.cpu)].members) {
    if (member.number == slowest.number) continue;
    if (idlest == nullptr || member.split[ActivityKind::kMpi] > idlest->split[ActivityKind::kMpi]) {
      idlest = &member;
    }
  }
  // Unless somebody waits, the work may well be meant to differ.
  if (saving < run.least_saving || idlest == nullptr ||
      idlest->split[ActivityKind::kMpi] < saving / 2) {
    return;
  }
  const std::optional<FunctionId> culprit = find_culprit(run.data, balance, metric);
  findings.push_back(
      {.kind = FindingKind::kImbalance,
       .title = "One rank has more work than the others",
       .function = culprit,
       .source = culprit ? hottest_line(run, *culprit) : SourceLine{},
       .who = fmt::format("rank {}", slowest.number),
       .evidence = fmt::format(
           "This rank works for {} of {}, and the average rank for {}. Rank {} waits {} in MPI.",
           seconds_text(slowest.split.working()), run.time_name(metric),
           seconds_text(balance.mean_work()), idlest->number,
           seconds_text(idlest->split[ActivityKind::kMpi])),
       .saving = saving,
       .advice =
           "Divide the work evenly. If it is even already, check this rank's node and binding.",
       .options = {"--view", "imbalance", "--metric", run.data.metrics[metric].name}});
}

Finding uneven_threads(const RunFacts& run, const Balance& balance, const Spread& spread) {
  const std::string owner =
      run.data.processes.size() > 1 ? process_label(run.data.processes[balance.process]) + " " : "";
  return {.kind = FindingKind::kImbalance,
          .title = "One thread has more work than the others",
          .function = spread.function,
          .who = fmt::format("{}thread {}", owner, spread.max_member),
          .evidence = fmt::format(
              "This thread works there for {} of {}, and the average of {} threads is {}.",
              seconds_text(spread.max), run.time_name(run.cpu), balance.members.size(),
              seconds_text(spread.mean)),
          .saving = run.slowdown * spread.gain(),
          .options = {"--view", "imbalance"}};
}

/// Idle time alone would also follow from a thread that lost its CPU. Unequal CPU time alone would
/// also follow from a dynamic schedule.
void find_uneven_regions(const RunFacts& run, std::vector<Finding>& findings) {
  const Balance& balance = run.data.thread_balance[run.cpu];
  if (balance.empty()) return;
  for (const ParallelRegion& region : run.data.processes[balance.process].parallel.regions) {
    const Spread* spread = work_spread(balance, region.function);
    if (spread == nullptr || region.gain < std::max(spread->gain() / 2, run.least_saving) ||
        !is_uneven(run, run.cpu, spread->max, spread->mean, balance.members.size())) {
      continue;
    }
    Finding& finding = findings.emplace_back(uneven_threads(run, balance, *spread));
    finding.source = hottest_line(run, region.function);
    finding.evidence += fmt::format(" The threads wait for {} of their time in the region.",
                                    percent_text(region.idle, region.thread_time));
    finding.saving = region.gain;
    finding.advice = "Try schedule(dynamic) or schedule(guided), or divide the work by its cost.";
  }
}

/// Only threads that all run the same function are taken to share one piece of work.
void find_uneven_threads(const RunFacts& run, std::vector<Finding>& findings) {
  const Balance& balance = run.data.thread_balance[run.cpu];
  const Balance& by_wall = run.data.thread_balance[run.wall.value_or(run.cpu)];
  if (run.data.parallel.teams > 0 || !is_uneven(run, run.cpu, balance) ||
      by_wall.gain() < balance.gain() / 2) {
    return;
  }
  for (const Spread& spread : telling_spreads(run.data, balance, run.cpu)) {
    if (spread.waiting || spread.min == 0 || spread.gain() < 0.7 * balance.gain() ||
        run.slowdown * spread.gain() < run.least_saving) {
      continue;
    }
    Finding& finding = findings.emplace_back(uneven_threads(run, balance, spread));
    finding.source = hottest_line(run, spread.function);
    finding.advice = "Divide the work evenly, or let the threads take small pieces from a queue.";
    return;
  }
}

/// By function: the CPU time that it and its callees compute for outside parallel regions.
std::vector<double> serial_computing(const RunFacts& run) {
  const CallTree& tree = run.data.lines;
  std::vector<bool> in_runtime(tree.size());
  for (Node node = 1; node < tree.size(); ++node) {
    in_runtime[node] =
        in_runtime[tree.parent(node)] || run.activities[node] != ActivityKind::kComputing;
  }
  std::vector<double> inclusive = tree.self(run.cpu);
  std::vector<double> totals(run.names.function_count());
  for (Node node = tree.size() - 1; node != kRoot; --node) {
    if (in_runtime[node]) continue;
    inclusive[tree.parent(node)] += inclusive[node];
    totals[raw(run.names[tree.site(node)].function)] += inclusive[node];
  }
  return totals;
}

/// True if nearly all the function's time lies in slices up to the first one with an idle worker.
bool ran_before_workers(const RunFacts& run, FunctionId function) {
  std::optional<std::uint64_t> first_idle;
  std::map<std::uint64_t, double> by_begin;
  for (const auto& [key, values] : run.data.timeline) {
    // Idle workers are under a label, which has no module.
    const bool is_idle =
        key.activity == ActivityKind::kOpenMp && run.names.module(key.function).empty();
    if (!is_idle && (key.function != function || key.metric != run.cpu)) continue;
    const output::SliceGrid grid{key.block * kSlicesABlock, key.level};
    for (std::size_t slice = 0; slice < kSlicesABlock; ++slice) {
      if (values[slice] == 0) continue;
      const std::uint64_t begin = grid.span(slice).begin;
      if (is_idle) {
        first_idle = std::min(begin, first_idle.value_or(begin));
      } else {
        by_begin[begin] += values[slice];
      }
    }
  }
  double early = 0;
  double late = 0;
  for (const auto& [begin, seconds] : by_begin) (begin <= first_idle ? early : late) += seconds;
  return early > 9 * late;
}

}  // namespace

void find_imbalance(const RunFacts& run, std::vector<Finding>& findings) {
  find_uneven_ranks(run, findings);
  find_uneven_regions(run, findings);
  find_uneven_threads(run, findings);
}

void find_serial_sections(const RunFacts& run, std::vector<Finding>& findings) {
  const ParallelSummary& summary = run.data.parallel;
  if (summary.teams == 0) return;
  std::map<FunctionId, double> largest_gains;
  for (const ProcessSummary& process : run.data.processes) {
    for (const SerialCode& code : process.parallel.serial) {
      largest_gains[code.function] = std::max(largest_gains[code.function], code.gain);
    }
  }
  const std::vector<double> computing = serial_computing(run);
  for (const SerialCode& code : summary.serial) {
    // Start-up takes no longer in a longer run, and no worker exists to wait for it.
    if (code.before_team > code.idle / 2) continue;
    const double time = computing[raw(code.function)];
    const Spread* over_ranks = work_spread(run.data.rank_balance[run.cpu], code.function);
    const double on_slowest = std::min(time, over_ranks != nullptr ? over_ranks->max : time);
    const double saving =
        std::min(largest_gains[code.function] * (1 - code.before_team / code.idle),
                 run.slowdown * on_slowest * (1 - 1.0 / summary.team_size));
    if (saving < run.least_saving || !run.is_well_sampled(run.cpu, time)) continue;
    // before_team is only an estimate.
    if (code.before_team > 0 && ran_before_workers(run, code.function)) continue;
    findings.push_back(
        {.kind = FindingKind::kSerialSection,
         .title = "OpenMP threads idle while one thread computes",
         .function = code.function,
         .source = code.source,
         .who = run.ranks_in(code.function),
         .evidence = fmt::format(
             "This code runs outside any parallel region. Meanwhile the other threads wait for "
             "{} in all, which is {} of the OpenMP threads' time.",
             seconds_text(code.idle), percent_text(code.idle, summary.team_time)),
         .saving = saving,
         .advice = "Put its loops into a parallel region, or run more ranks with fewer threads.",
         .options = {"--view", "top-down", "--metric", std::string(kOpenMpIdle)}});
  }
}

}  // namespace hpcsample::report
