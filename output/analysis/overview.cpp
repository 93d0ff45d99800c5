#include "output/analysis/overview.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "output/analysis/efficiency.hpp"
#include "output/analysis/quantity.hpp"
#include "output/analysis/window.hpp"

namespace hpcsample::report {
namespace {

using ProcessIdentity = std::pair<std::string_view, std::uint32_t>;
using Interval = std::pair<std::uint64_t, std::uint64_t>;

void measure_runs(const Dataset& data, Overview& overview) {
  std::map<ProcessIdentity, Interval> lives;
  for (const ProcessSummary& process : data.processes) {
    if (process.start_time == 0 || process.end_time < process.start_time) continue;
    Interval& life =
        lives.try_emplace({process.host, process.pid}, process.start_time, 0).first->second;
    life = {std::min(life.first, process.start_time), std::max(life.second, process.end_time)};
  }
  std::vector<Interval> intervals;
  intervals.reserve(lives.size());
  for (const auto& life : lives) intervals.push_back(life.second);
  std::sort(intervals.begin(), intervals.end());
  std::uint64_t reached = 0;
  for (const auto& [start, end] : intervals) {
    if (start > reached) ++overview.runs;
    if (end > reached) overview.elapsed += (end - std::max(start, reached)) / 1e9;
    reached = std::max(reached, end);
  }
  const auto wall = data.find_metric(kRealTime);
  if (overview.runs > 0 || !wall) return;
  for (const ThreadSummary& thread : data.threads) {
    overview.elapsed = std::max(overview.elapsed, thread.splits[*wall].total());
  }
}

/// A run without ranks is known by its first process; one with ranks by the program that works.
const ProcessSummary& leading_process(const Dataset& data) {
  const std::size_t metric = data.choose_metric("");
  const auto start = [&](const ThreadSummary& thread) {
    return data.processes[thread.process].start_time;
  };
  const ThreadSummary* leader = &data.threads.front();
  for (const ThreadSummary& thread : data.threads) {
    const bool by_start = !data.processes[thread.process].rank && start(thread) != 0;
    const bool leads = by_start ? start(thread) < start(*leader)
                                : thread.splits[metric].total() > leader->splits[metric].total();
    if (leads) leader = &thread;
  }
  return data.processes[leader->process];
}

std::string describe_set_aside(const Dataset& data) {
  std::size_t helpers = 0;
  std::set<std::string_view> launchers;
  double cpu_time = 0;
  const auto cpu = data.find_metric(kCpuTime);
  for (const ThreadSummary& thread : data.set_aside) {
    if (cpu) cpu_time += thread.splits[*cpu].total();
    if (thread.kind == ThreadKind::kIdleHelper) {
      ++helpers;
    } else {
      launchers.insert(data.processes[thread.process].program);
    }
  }
  std::string text = helpers == 0 ? "" : counted(helpers, "idle helper thread");
  if (!launchers.empty()) {
    constexpr std::size_t kMostNamed = 3;
    text += helpers == 0 ? "the launcher (" : " and the launcher (";
    auto name = launchers.begin();
    for (std::size_t index = 0; index < std::min(launchers.size(), kMostNamed); ++index, ++name) {
      text.append(index == 0 ? "" : ", ").append(*name);
    }
    text += launchers.size() > kMostNamed ? ", ...)" : ")";
  }
  if (cpu_time > 0) text += fmt::format(", with {} of CPU time", seconds_text(cpu_time));
  return fmt::format("Left out: {}. --all-threads includes them.", text);
}

void add_some(std::vector<std::string>& notes, const std::vector<std::string>& messages,
              std::size_t most, std::string_view prefix) {
  for (std::size_t index = 0; index < std::min(messages.size(), most); ++index) {
    notes.push_back(std::string(prefix) + messages[index]);
  }
  if (messages.size() > most) {
    notes.push_back(fmt::format("... and {} more like that; --format json lists them all.",
                                grouped(messages.size() - most)));
  }
}

/// Without a short time slice, stops favour short system calls. They cannot move more time than
/// they placed.
std::optional<std::string> describe_bias(const Dataset& data) {
  constexpr double kLeastShare = 0.05;
  constexpr std::chrono::milliseconds kLeastTime{100};
  if (!data.statistics || data.statistics->long_slice_kernel < kLeastTime) return std::nullopt;
  const double share =
      std::chrono::duration<double>(data.statistics->long_slice_kernel) /
      std::max(data.statistics->long_slice_cpu, data.statistics->long_slice_kernel);
  if (share < kLeastShare) return std::nullopt;
  return fmt::format(
      "The shares of system calls may be off by up to {:.0f} points: without the short time slices "
      "of Linux 6.12, calls as brief as sched_yield draw too many samples.",
      std::ceil(100 * share));
}

}  // namespace

Overview overview_of(const Dataset& data) {
  std::set<int> ranks;
  std::set<ProcessIdentity> processes;
  std::set<std::string_view> hosts;
  std::set<std::size_t> unfinished;
  for (const ThreadSummary& thread : data.threads) {
    const ProcessSummary& process = data.processes[thread.process];
    if (process.rank) ranks.insert(*process.rank);
    processes.emplace(process.host, process.pid);
    hosts.insert(process.host);
    if (!process.complete) unfinished.insert(thread.process);
  }
  const ProcessSummary& leader = leading_process(data);
  Overview overview{.command = leader.command.empty() ? leader.program : leader.command,
                    .ranks = ranks.size(),
                    .processes = processes.size(),
                    .threads = data.threads.size(),
                    .hosts = {hosts.begin(), hosts.end()},
                    .unfinished = unfinished.size()};
  // A process that called exec has a main thread in each of its images.
  std::set<std::pair<ProcessIdentity, std::optional<int>>> main_threads;
  for (const ThreadSummary& thread : data.threads) {
    const ProcessSummary& process = data.processes[thread.process];
    if (thread.number == 0 &&
        !main_threads.insert({{process.host, process.pid}, process.rank}).second) {
      --overview.threads;
    }
  }
  measure_runs(data, overview);
  return overview;
}

std::vector<std::string> caveats(const Dataset& data) {
  std::vector<std::string> notes = describe_windows(data);
  if (!data.skipped.empty()) {
    notes.push_back(fmt::format("This report is incomplete: {} could not be read.",
                                counted(data.skipped.size(), "file")));
    add_some(notes, data.skipped, 10, "Skipped: ");
  }
  const Overview overview = overview_of(data);
  if (overview.unfinished > 0) {
    notes.push_back(
        fmt::format("This report is of a checkpoint: {} had not ended. The job is still running, "
                    "or was killed.",
                    counted(overview.unfinished, "process", "processes")));
  } else if (data.unfinished) {
    notes.emplace_back(
        "This report is incomplete: hpcsample is still running, was killed, or could not "
        "write all that it measured.");
  }
  for (const output::Loss& loss : data.losses) notes.push_back(loss.text());
  if (overview.runs > 1 && data.selection.empty() && data.statistics) {
    notes.push_back(fmt::format("This report adds up {} runs.", overview.runs));
  }
  for (const MetricInfo& metric : data.metrics) {
    if (metric.multiplexed) {
      notes.push_back(metric.name + " shared a counter with other events; its values are scaled.");
    }
  }
  if (!data.parallel.estimates.empty()) notes.push_back(describe_estimates(data));
  if (const auto bias = describe_bias(data)) notes.push_back(*bias);
  add_some(notes, data.warnings, 3, "");
  if (!data.set_aside.empty()) notes.push_back(describe_set_aside(data));
  return notes;
}

std::string process_label(const ProcessSummary& process) {
  return process.rank ? fmt::format("rank {}", *process.rank)
                      : fmt::format("{}[{}]", process.program, process.pid);
}

std::vector<std::string> thread_labels(const Dataset& data) {
  std::map<std::optional<int>, std::set<std::size_t>> processes_by_rank;
  bool threaded = false;
  for (const ThreadSummary& thread : data.threads) {
    processes_by_rank[data.processes[thread.process].rank].insert(thread.process);
    threaded = threaded || thread.number != 0;
  }
  std::vector<std::string> labels;
  for (const ThreadSummary& thread : data.threads) {
    const ProcessSummary& process = data.processes[thread.process];
    const bool alone = processes_by_rank[process.rank].size() == 1;
    std::string label = process.rank || !alone ? process_label(process) + " " : "";
    if (process.rank && !alone) label += fmt::format("{}[{}] ", process.program, process.pid);
    if (threaded || label.empty()) label += fmt::format("thread {} ", thread.number);
    label.pop_back();
    labels.push_back(std::move(label));
  }
  return labels;
}

}  // namespace hpcsample::report
