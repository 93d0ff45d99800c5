#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "output/analysis/overview.hpp"
#include "output/analysis/quantity.hpp"
#include "output/findings/detectors.hpp"

namespace hpcsample::report {
namespace {

constexpr double kLeastShareWithoutCpu = 0.2;

/// Conditions, barriers, joins and semaphores wait for an event, not for their turn.
bool takes_lock(std::string_view name) {
  constexpr std::array<std::string_view, 12> kPrefixes = {
      "pthread_mutex_lock", "pthread_mutex_timedlock", "pthread_mutex_clocklock",
      "pthread_rwlock_",    "pthread_spin_lock",       "lll_lock_wait",
      "GOMP_critical",      "GOMP_atomic_start",       "omp_set_lock",
      "omp_set_nest_lock",  "kmpc_critical",           "kmpc_set_lock"};
  name = without_libc_decoration(name);
  return std::any_of(kPrefixes.begin(), kPrefixes.end(),
                     [&](std::string_view prefix) { return name.starts_with(prefix); });
}

struct LockWait {
  double seconds = 0;
  FunctionId call{};
};

std::map<SiteId, LockWait> lock_waits(const RunFacts& run, std::size_t metric) {
  const CallTree& tree = run.data.lines;
  std::vector<double> waited = tree.inclusive(metric);
  // Taking a free mutex costs CPU time as well. Only what blocks is surely a wait.
  std::vector<double> blocked(tree.size());
  for (const auto& [place, seconds] : tree.waits()) blocked[place.first] += seconds;
  for (Node node = tree.size() - 1; node != kRoot; --node)
    blocked[tree.parent(node)] += blocked[node];
  std::map<SiteId, LockWait> waits;
  for (Node node = 1; node < tree.size(); ++node) {
    const ActivityKind activity = run.activities[node];
    if (!is_waiting(activity) || is_waiting(run.activities[tree.parent(node)])) continue;
    const FunctionId call = run.names[tree.site(node)].function;
    const std::string& name = run.names.name(call);
    if (!takes_lock(name)) continue;
    const bool spins = activity == ActivityKind::kOpenMp || name.find("spin") != std::string::npos;
    LockWait& wait = waits[run.caller_of(node)];
    wait = {wait.seconds + (spins ? waited[node] : blocked[node]), call};
  }
  return waits;
}

struct Crowd {
  std::size_t threads = 0;  ///< Those that want a CPU for a good part of their life.
  double without_cpu = 0;
};

std::string why_without_cpu(const RunFacts& run, const std::map<std::size_t, Crowd>& crowds,
                            std::size_t worst, std::string& advice) {
  const ProcessSummary& process = run.data.processes[worst];
  const std::uint32_t cpus = process.resources.cpus;
  const std::size_t threads = crowds.at(worst).threads;
  if (cpus > 0 && threads > cpus) {
    advice =
        "Run fewer threads, or bind the process to more CPUs (srun --cpus-per-task, mpiexec "
        "--map-by slot:PE=N or --bind-to none).";
    return fmt::format(" {} busy threads of one process may use only {}.", threads,
                       counted(cpus, "CPU"));
  }
  std::size_t on_host = 0;
  for (const auto& [index, crowd] : crowds) {
    if (run.data.processes[index].host == process.host) on_host += crowd.threads;
  }
  if (on_host > 0 && on_host <= cpus) {
    advice = "Look for other jobs on the node, and for a CPU quota.";
    return fmt::format(" The job itself has only {} for {}.", counted(on_host, "busy thread"),
                       counted(cpus, "CPU"));
  }
  advice =
      "Check that ranks times threads fit the CPUs, that no two ranks are bound to one CPU, and "
      "that no CPU quota or other job takes them.";
  if (cpus == 0 || run.ranks < 2) return {};
  return fmt::format(" The job has {} on {}, where that process may use {}.",
                     counted(on_host, "busy thread"), process.host, counted(cpus, "CPU"));
}

}  // namespace

void find_lock_contention(const RunFacts& run, std::vector<Finding>& findings) {
  const std::size_t metric = run.wall.value_or(run.cpu);
  // Threads that never get a turn to work are parked on the lock, and do not contend for it.
  std::size_t threads = 0;
  std::set<std::size_t> processes;
  for (const ThreadSummary& thread : run.data.threads) {
    const ActivitySplit& split = thread.splits[metric];
    if (split.working() <= split.total() / 200) continue;
    ++threads;
    processes.insert(thread.process);
  }
  if (threads <= processes.size()) return;
  const double total = run.data.lines.total(metric);
  for (const auto& [site, wait] : lock_waits(run, metric)) {
    const std::size_t sharing = std::max<std::size_t>(
        run.data.thread_balance[metric].members.size() * run.data.threaded_processes,
        2 * processes.size());
    const double saving = wait.seconds / std::min(sharing, threads);
    // A holder that loses its CPU keeps all others waiting, however short its turn.
    const double least = std::max(2 * run.least_saving, run.elapsed * (1 - 1 / run.slowdown) / 5);
    if (saving < least || !run.is_well_sampled(metric, wait.seconds)) continue;
    const SourceSite& caller = run.names[site];
    findings.push_back(
        {.kind = FindingKind::kLockContention,
         .title = "Threads wait for a lock",
         .function = caller.function,
         .source = caller.source,
         .who = counted(std::min(sharing, threads), "thread"),
         .evidence = fmt::format(
             "They wait {} in {}, which is {} of all threads' time.", seconds_text(wait.seconds),
             without_libc_decoration(run.names.name(wait.call)), percent_text(wait.seconds, total)),
         .saving = saving,
         .advice = "Do less while holding the lock, or give each thread its own data and combine "
                   "the results later.",
         .options = {"--view", "bottom-up", "--metric", run.data.metrics[metric].name}});
  }
}

void find_oversubscription(const RunFacts& run, std::vector<Finding>& findings) {
  const bool is_recorded =
      std::any_of(run.data.processes.begin(), run.data.processes.end(),
                  [](const ProcessSummary& process) { return process.resources.recorded; });
  const bool is_focused = run.data.selection.find("--focus") != std::string::npos;
  if (!run.wall || *run.wall == run.cpu || is_focused) return;
  std::map<std::size_t, Crowd> crowds;
  double lost = 0;
  double wanted = 0;
  double longest = 0;
  for (const ThreadSummary& thread : run.data.threads) {
    const ActivitySplit& cpu = thread.splits[run.cpu];
    const ActivitySplit& wall = thread.splits[*run.wall];
    const double without =
        is_recorded ? thread.without_cpu
                    : std::max(0.0, wall[ActivityKind::kComputing] - cpu[ActivityKind::kComputing]);
    lost += without;
    wanted += without + cpu.total();
    longest = std::max(longest, without);
    Crowd& crowd = crowds[thread.process];
    crowd.without_cpu += without;
    if (without + cpu.total() > wall.total() / 4 && wall.total() > run.elapsed / 4) ++crowd.threads;
  }
  if (lost < kLeastShareWithoutCpu * wanted || !run.is_well_sampled(run.cpu, wanted - lost)) return;
  const double saving = std::max(longest, lost / std::max(wanted / run.elapsed, 1.0));
  if (saving < 2 * run.least_saving) return;
  const std::size_t worst =
      std::max_element(crowds.begin(), crowds.end(), [](const auto& a, const auto& b) {
        return a.second.without_cpu < b.second.without_cpu;
      })->first;
  Finding& finding = findings.emplace_back(
      Finding{.kind = FindingKind::kOversubscription,
              .title = "Threads wait for a CPU",
              .who = crowds.size() > 1 ? "most in " + process_label(run.data.processes[worst]) : "",
              .saving = saving,
              .options = {"--view", is_recorded ? "resources" : "threads"}});
  finding.evidence =
      fmt::format(
          "The threads had no CPU{} for {} of the time in which they were ready to run, or {} in "
          "all.",
          is_recorded ? "" : ", or were paging,", percent_text(lost, wanted), seconds_text(lost)) +
      why_without_cpu(run, crowds, worst, finding.advice);
}

}  // namespace hpcsample::report
