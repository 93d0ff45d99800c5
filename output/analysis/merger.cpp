#include "output/analysis/merger.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "fnbounds/base/error.hpp"
#include "fnbounds/base/text.hpp"
#include "output/analysis/path_values.hpp"
#include "output/analysis/reshape.hpp"
#include "output/analysis/thread_kind.hpp"
#include "output/analysis/trace_loader.hpp"

namespace hpcsample::report {
namespace {

constexpr std::size_t kMostMetrics = 256;
constexpr std::size_t kUnusedMetric = SIZE_MAX;
constexpr double kLargestValue = 2e19;

void check_values(const ProfileFile& file, const output::Profile& profile) {
  const auto is_sound = [](double value) { return value >= 0 && value < kLargestValue; };
  const bool sound = std::all_of(profile.values.begin(), profile.values.end(),
                                 [&](const auto& value) { return is_sound(value.value); }) &&
                     std::all_of(profile.waits.begin(), profile.waits.end(),
                                 [&](const auto& wait) { return is_sound(wait.seconds); });
  if (!sound) throw Error("read " + printable(file.path), "it holds a negative or absurd value");
}

/// hpcrun does not store it, but most of the smallest values are single samples.
double estimate_quantum(const std::vector<double>& self) {
  std::vector<double> values;
  std::copy_if(self.begin(), self.end(), std::back_inserter(values),
               [](double value) { return value > 0; });
  if (values.empty()) return 0;
  const auto low = values.begin() + values.size() / 10;
  std::nth_element(values.begin(), low, values.end());
  return *low;
}

std::string command_line(const std::vector<std::string>& arguments) {
  std::string line;
  for (const std::string& word : arguments) line += (line.empty() ? "" : " ") + shell_quoted(word);
  return printable(line);
}

}  // namespace

Merger::Merger(Dataset& data, output::NameResolver& resolver, const ProfileSelection& selection)
    : data_(data),
      selection_(selection),
      namer_(resolver, data.names),
      placer_(namer_, data.names, data.lines, selection.focus, selection.path),
      teams_(data, namer_, placer_, selection),
      share_meter_(namer_, data.names) {}

void Merger::pass_over(const ProfileFile& file, const output::Profile& profile) {
  check_values(file, profile);
  namer_.begin_profile(data_.directories[file.directory], profile);
  teams_.meet(file, profile, placer_.place(profile, false));
}

void Merger::add(const ProfileFile& file, output::Profile& profile, bool is_launcher,
                 std::size_t trace_points) {
  check_values(file, profile);
  const std::vector<std::size_t> metrics = match_metrics(file, profile);
  ThreadSummary thread{.process = note_process(file, profile), .number = profile.thread};
  thread.splits.resize(data_.metrics.size());
  if (profile.extras) thread.samples = profile.extras->statistics.samples();
  const bool asked_for = selection_.all_threads || selection_.process;
  if (is_launcher) thread.kind = ThreadKind::kLauncher;
  if (is_launcher && !asked_for) return set_aside(std::move(thread), profile, metrics);

  namer_.begin_profile(data_.directories[file.directory], profile);
  const PlacedProfile& placed = placer_.place(profile, is_launcher);
  if (!is_launcher && !teams_.meet(file, profile, placed) &&
      is_idle_helper(profile, placed, namer_, data_.names)) {
    thread.kind = ThreadKind::kIdleHelper;
    const bool named =
        profile.thread == 0 ? asked_for : selection_.all_threads || selection_.thread;
    if (!named) return set_aside(std::move(thread), profile, metrics);
  }
  teams_.add(file, profile, placed, thread.process);
  add_values(thread, profile, placed, metrics);
  const output::History& history = history_meter_.add(thread, profile, placed, metrics);
  if (path_values_) {
    thread.values = path_values_of(profile, placed, metrics);
    if (history.run_start != 0)
      thread.sliced_values = sliced_values_of(profile, history, placed, metrics);
    count_path_values(thread);
  }
  if (profile.extras) {
    if (!data_.statistics) data_.statistics.emplace();
    *data_.statistics += profile.extras->statistics;
  }
  try {
    if (trace_points > 0) thread.trace = teams_.trace_of(file, profile, placed, trace_points);
  } catch (const Error& error) {
    data_.skipped.emplace_back(error.what());
  }
  data_.threads.push_back(std::move(thread));
}

/// The Dataset's index of each of the profile's metrics. hpcrun may list hundreds without a value.
std::vector<std::size_t> Merger::match_metrics(const ProfileFile& file,
                                               const output::Profile& profile) {
  constexpr std::size_t kFewMetrics = 16;
  std::vector<bool> used(profile.metrics.size(), profile.metrics.size() <= kFewMetrics);
  for (const output::NodeValue& value : profile.values) used[value.metric] = true;
  std::vector<std::size_t> indices(profile.metrics.size(), kUnusedMetric);
  for (std::size_t index = 0; index < indices.size(); ++index) {
    if (!used[index]) continue;
    const output::Metric& metric = profile.metrics[index];
    const std::string name = printable(metric.name);
    indices[index] = data_.find_metric(name).value_or(data_.metrics.size());
    if (indices[index] == kMostMetrics) {
      throw Error("read " + printable(file.path),
                  fmt::format("a report holds at most {} metrics", kMostMetrics));
    }
    if (indices[index] == data_.metrics.size()) {
      data_.metrics.push_back({name, metric.is_time});
      data_.lines.add_metric();
      balances_.emplace_back();
      quanta_.emplace_back();
    }
    if (metric.multiplexed) data_.metrics[indices[index]].multiplexed = true;
  }
  return indices;
}

std::size_t Merger::note_process(const ProfileFile& file, const output::Profile& profile) {
  const std::string key = fmt::format("{}/{}/{}", file.rank, file.directory, file.process);
  if (key != process_key_) {
    process_key_ = key;
    data_.processes.push_back({.program = printable(profile.program_name),
                               .host = fmt::format("{:08x}", profile.host_id),
                               .pid = profile.pid,
                               .rank = profile.rank,
                               .start_time = profile.trace_begin});
  }
  ProcessSummary& process = data_.processes.back();
  process.end_time = std::max(process.end_time, profile.trace_end);
  if (const auto& extras = profile.extras) {
    if (!extras->host_name.empty()) process.host = printable(extras->host_name);
    if (!extras->arguments.empty()) process.command = command_line(extras->arguments);
    process.start_time = extras->start_time;
    process.end_time = std::max(process.end_time, extras->end_time);
    process.complete = process.complete && extras->complete;
  }
  return data_.processes.size() - 1;
}

void Merger::set_aside(ThreadSummary thread, const output::Profile& profile,
                       const std::vector<std::size_t>& metrics) {
  // Only the totals of these are shown.
  for (const output::NodeValue& value : profile.values) {
    thread.splits[metrics[value.metric]][ActivityKind::kComputing] += value.value;
  }
  data_.set_aside.push_back(std::move(thread));
}

void Merger::add_values(ThreadSummary& thread, const output::Profile& profile,
                        const PlacedProfile& placed, const std::vector<std::size_t>& metrics) {
  share_meter_.begin_profile(placed);
  for (std::size_t own = 0; own < metrics.size(); ++own) {
    const std::size_t metric = metrics[own];
    if (metric == kUnusedMetric) continue;
    self_.assign(profile.nodes.size(), 0);
    for (const output::NodeValue& value : profile.values) {
      if (value.metric == own) data_.metrics[metric].unfocused_total += value.value;
      if (value.metric != own || placed.places[value.node] == kNoNode) continue;
      self_[value.node] += value.value;
      data_.lines.add(placed.places[value.node], metric, value.value);
    }
    const Share& share = share_meter_.measure(self_);
    thread.splits[metric] += share.split;
    if (thread.kind == ThreadKind::kApplication) {
      balances_[metric].add_thread(profile.rank, thread.process, thread.number, share,
                                   teams_.is_in_team());
    }
    const double stored = profile.metrics[own].quantum;
    // Our thread that only slept was timed exactly, and says nothing of the weight of a sample.
    if (stored == 0 && profile.extras && !profile.waits.empty()) continue;
    const double quantum = stored > 0 && stored < kLargestValue ? stored : estimate_quantum(self_);
    quanta_[metric].weighted += quantum * share.split.total();
    quanta_[metric].weight += share.split.total();
  }
  for (const output::NodeWait& wait : profile.waits) {
    if (placed.places[wait.node] == kNoNode) continue;
    data_.lines.add_wait(placed.places[wait.node], data_.names.add_text(wait.call), wait.seconds);
  }
}

void Merger::count_path_values(const ThreadSummary& thread) {
  // Ranks are judged by their work, so only when all their threads are in.
  const std::optional<int> rank = data_.processes[thread.process].rank;
  const bool continues_rank =
      rank && !data_.threads.empty() && data_.processes[data_.threads.back().process].rank == rank;
  std::size_t held = path_values_.value_or(0);
  if (held > 3 * kMostPathValues && !continues_rank) held = limit_path_values(data_);
  path_values_ = held + (thread.values ? thread.values->size() : 0) +
                 (thread.sliced_values ? thread.sliced_values->size() : 0);
}

void Merger::finish() {
  for (std::size_t metric = 0; metric < data_.metrics.size(); ++metric) {
    BalanceMeter& meter = balances_[metric];
    meter.finish();
    data_.rank_balance.push_back(meter.take_ranks());
    data_.thread_balance.push_back(meter.take_threads());
    data_.threaded_processes = std::max(data_.threaded_processes, meter.threaded_processes());
    const Quantum& quantum = quanta_[metric];
    if (quantum.weight > 0) data_.metrics[metric].quantum = quantum.weighted / quantum.weight;
  }
  teams_.finish();
  for (auto* threads : {&data_.threads, &data_.set_aside}) {
    for (ThreadSummary& thread : *threads) thread.splits.resize(data_.metrics.size());
  }
  if (path_values_) limit_path_values(data_);
  drop_empty_paths();
  Reshaped functions = by_function(data_.lines, data_.names);
  for (ThreadSummary& thread : data_.threads) retarget(thread.trace, functions.target);
  data_.functions = std::move(functions.tree);
}

/// Threads set aside and paths out of focus have left nodes without values.
void Merger::drop_empty_paths() {
  std::vector<bool> needed(data_.lines.size());
  for (const ThreadSummary& thread : data_.threads) {
    for (const TracePoint& point : thread.trace) {
      if (point.node != kNoNode) needed[point.node] = true;
    }
  }
  Reshaped kept = without_empty(data_.lines, std::move(needed));
  for (ThreadSummary& thread : data_.threads) retarget(thread.trace, kept.target);
  retarget_path_values(data_, kept.target);
  data_.lines = std::move(kept.tree);
}

}  // namespace hpcsample::report
