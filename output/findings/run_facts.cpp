#include "output/findings/run_facts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "output/analysis/overview.hpp"

namespace hpcsample::report {
namespace {

constexpr double kLeastSamples = 10;
/// Of the time for which the busiest thread does not wait for others. On a crowded machine waits
/// grow without bound, and would hide every fault.
constexpr double kLeastShareOfWork = 0.05;
constexpr double kLeastShareOfElapsed = 0.01;

std::vector<ActivityKind> activities_by_node(const CallTree& tree, const NameTable& names) {
  std::vector<ActivityKind> activities(tree.size());
  for (Node node = 1; node < tree.size(); ++node) {
    const SourceSite& site = names[tree.site(node)];
    activities[node] =
        activity_below(activities[tree.parent(node)], names[site.function].role, site.inlined);
  }
  return activities;
}

void measure_work(RunFacts& run) {
  const std::size_t metric = run.wall.value_or(run.cpu);
  const ActivitySplit* busiest = nullptr;
  std::map<std::size_t, double> by_process;
  for (const ThreadSummary& thread : run.data.threads) {
    const ActivitySplit& split = thread.splits[metric];
    if (busiest == nullptr || split.working() > busiest->working()) busiest = &split;
    double& work = by_process[thread.process];
    work = std::max(work, split.working() - split[ActivityKind::kSleep]);
  }
  if (busiest == nullptr || busiest->total() == 0) return;
  if (run.elapsed == 0) run.elapsed = busiest->total();
  run.least_saving =
      run.elapsed *
      std::max(kLeastShareOfElapsed, kLeastShareOfWork * busiest->working() / busiest->total());
  double work = 0;
  for (const auto& process : by_process) work += process.second;
  run.concurrency = std::max(1.0, work / run.elapsed);
}

/// The slowest member's part of the sum over all.
std::optional<double> slowest_part(const Balance& balance, FunctionId function) {
  const Spread* spread = work_spread(balance, function);
  if (spread == nullptr || spread->mean == 0) return std::nullopt;
  return spread->max / (spread->mean * balance.members.size());
}

}  // namespace

std::optional<RunFacts> RunFacts::of(const Dataset& data) {
  const auto wall = data.find_metric(kRealTime);
  const auto cpu = data.find_metric(kCpuTime);
  if (!wall && !cpu) return std::nullopt;
  const Overview overview = overview_of(data);
  RunFacts run{.data = data,
               .names = data.names,
               .wall = wall,
               .cpu = cpu.value_or(wall.value_or(0)),
               .elapsed = overview.elapsed,
               .ranks = overview.ranks,
               .activities = activities_by_node(data.lines, data.names)};
  measure_work(run);
  if (run.least_saving == 0) return std::nullopt;
  const double computing = data.split(run.cpu)[ActivityKind::kComputing];
  if (wall && computing > 0) {
    run.slowdown = std::max(1.0, data.split(*wall)[ActivityKind::kComputing] / computing);
  }
  return run;
}

bool RunFacts::is_well_sampled(std::size_t metric, double seconds) const {
  return seconds > 0 && seconds >= kLeastSamples * data.metrics[metric].quantum;
}

double RunFacts::on_slowest_thread(FunctionId function, std::size_t metric, double seconds) const {
  return seconds * slowest_part(data.rank_balance[metric], function).value_or(1 / concurrency) *
         slowest_part(data.thread_balance[metric], function).value_or(1);
}

std::string RunFacts::ranks_in(FunctionId function) const {
  const Balance& balance = data.rank_balance[wall.value_or(cpu)];
  const Spread* spread = work_spread(balance, function);
  if (spread == nullptr) return {};
  const std::size_t members = balance.members.size();
  if (spread->max > 0.9 * spread->mean * members) return fmt::format("rank {}", spread->max_member);
  if (spread->min > 0 && spread->max < 1.2 * spread->mean) {
    return members == 2 ? "both ranks" : fmt::format("all {} ranks", members);
  }
  return fmt::format("most on rank {}", spread->max_member);
}

bool RunFacts::is_own_code(SiteId site) const {
  const NamedFunction& function = names[names[site].function];
  const std::string& module = names[function.module];
  const std::string& name = names[function.name];
  return !function.role.system && function.role.activity == ActivityKind::kComputing &&
         !module.empty() && !module.starts_with("libstdc++") && !module.starts_with("libc++") &&
         !module.starts_with("libgfortran") && !name.starts_with("std::") &&
         names[names[site].source.file].find("/include/c++/") == std::string::npos &&
         !names[names[site].source.file].starts_with("/usr/include/");
}

std::optional<SiteId> RunFacts::place_on(const std::vector<SiteId>& path) const {
  std::optional<SiteId> named;
  for (auto site = path.rbegin(); site != path.rend(); ++site) {
    if (!is_own_code(*site)) continue;
    if (names[*site].source.line != 0) return *site;
    // A nameless function's label starts with its module.
    const FunctionId function = names[*site].function;
    if (!named && !names.name(function).starts_with(names.module(function) + "+")) named = *site;
  }
  return named;
}

SiteId RunFacts::caller_of(Node node) const {
  const std::vector<SiteId> path = data.lines.path(node);
  if (const auto place = place_on(path)) return *place;
  const auto own =
      std::find_if(path.rbegin(), path.rend(), [&](SiteId site) { return is_own_code(site); });
  return own != path.rend() ? *own : path.back();
}

std::string_view RunFacts::time_name(std::size_t metric) const {
  return metric == wall ? "wall time" : "CPU time";
}

std::string RunFacts::focus_on(FunctionId function) const {
  constexpr std::string_view kUnnamedScope = "(anonymous namespace)::";
  std::string_view name = names.name(function);
  if (name.starts_with(kUnnamedScope)) name.remove_prefix(kUnnamedScope.size());
  std::string pattern;
  for (const char byte : name.substr(0, name.find_first_of("(< ", 1))) {
    if (std::string_view("\\^$.|?*+()[{").find(byte) != std::string_view::npos) pattern += '\\';
    pattern += byte;
  }
  return pattern;
}

const Spread* work_spread(const Balance& balance, FunctionId function) {
  const auto found = std::find_if(
      balance.spreads.begin(), balance.spreads.end(),
      [&](const Spread& spread) { return spread.function == function && !spread.waiting; });
  return found == balance.spreads.end() ? nullptr : &*found;
}

}  // namespace hpcsample::report
