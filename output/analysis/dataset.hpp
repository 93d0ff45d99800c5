#pragma once

#include <optional>
#include <string>
#include <vector>

#include "output/analysis/activity.hpp"
#include "output/analysis/call_tree.hpp"
#include "output/analysis/history.hpp"
#include "output/analysis/name_table.hpp"
#include "output/analysis/parallel_summary.hpp"
#include "output/format/losses.hpp"
#include "output/format/profile.hpp"

namespace hpcsample::report {

inline constexpr std::string_view kCpuTime = "CPUTIME";
inline constexpr std::string_view kRealTime = "REALTIME";

struct MetricInfo {
  std::string name;
  bool is_time = false;  ///< Values are seconds; otherwise events.
  bool multiplexed = false;
  double quantum = 0;  ///< The weight of one sample: a value v has a variance of about v * quantum.
  double unfocused_total = 0;  ///< Of the threads in the trees, whatever paths were selected.
};

/// One process image. Texts are printable.
struct ProcessSummary {
  std::string program;
  std::string command;  ///< Empty if it was not recorded.
  std::string host;
  std::uint32_t pid = 0;
  std::optional<int> rank;
  std::uint64_t start_time = 0;  ///< Nanoseconds since the epoch; both 0 if unknown.
  std::uint64_t end_time = 0;
  bool complete = true;
  ParallelUse parallel;
  ProcessResources resources;
};

enum class ThreadKind : std::uint8_t {
  kApplication,
  kIdleHelper,  ///< A runtime's own thread, or a rank's wrapper script, that only waited.
  kLauncher,    ///< In a process of the MPI launcher's own.
};

/// The thread was at `node` of Dataset::functions from `time` on. kNoNode marks a gap.
struct TracePoint {
  std::uint64_t time = 0;
  Node node = kNoNode;
};

/// A part of one thread's exclusive value at `node` of Dataset::lines.
struct PathValue {
  double value = 0;
  Node node = kNoNode;
  std::uint8_t metric = 0;
  ActivityKind activity = ActivityKind::kComputing;
  bool blocked = false;     ///< The thread was blocked in a system call there.
  std::uint8_t level = 0;   ///< Of `slice`, as in SliceGrid.
  std::uint64_t slice = 0;  ///< Counted from the epoch. Only sliced values have one.
};

struct ThreadSummary {
  std::size_t process = 0;  ///< Index into Dataset::processes.
  std::uint32_t number = 0;
  ThreadKind kind = ThreadKind::kApplication;
  std::vector<ActivitySplit> splits;  ///< By metric.
  std::uint64_t samples = 0;
  double without_cpu = 0;         ///< Seconds for which it was ready to run, and had no CPU.
  std::vector<TracePoint> trace;  ///< Ends with a gap.
  /// Only for the web page, and in a large run only for some threads.
  std::optional<std::vector<PathValue>> values;
  std::optional<std::vector<PathValue>> sliced_values;  ///< The same by slice of time.
};

/// A rank, or a thread of one process, among those that share the work.
struct Member {
  int number = 0;
  ActivitySplit split;
  std::optional<FunctionId> main_wait;  ///< The call in which it waited longest.
};

/// One function's inclusive value over the members; zero for those that never ran it.
struct Spread {
  FunctionId function{};
  bool waiting = false;  ///< The value is the wait in this call; otherwise the work, without waits.
  double min = 0;
  double mean = 0;
  double max = 0;
  int max_member = 0;  ///< Member::number

  [[nodiscard]] double gain() const { return max - mean; }
};

/// How one metric is shared out. Without at least two members it is empty.
struct Balance {
  std::vector<Member> members;
  std::vector<Spread> spreads;  ///< Largest gain first.
  std::size_t process = 0;      ///< For threads: whose they are.

  [[nodiscard]] bool empty() const { return members.empty(); }
  [[nodiscard]] const Member& slowest() const;
  [[nodiscard]] const Member& longest_waiting() const;
  [[nodiscard]] double least_work() const;
  [[nodiscard]] double mean_work() const;
  /// What the slowest member would save if all had the same work.
  [[nodiscard]] double gain() const {
    return empty() ? 0 : slowest().split.working() - mean_work();
  }
};

/// All that a report knows. Its size follows the merged tree and the number of threads.
struct Dataset {
  std::vector<std::string> directories;
  std::vector<MetricInfo> metrics;
  NameTable names;
  SiteId smaller_paths = names.add_placeholder(kSmallerPaths);  ///< For views that merge some.
  CallTree lines;      ///< A node for each line of each call path.
  CallTree functions;  ///< The same with each function's lines merged.

  TimelineSums timeline;
  std::vector<UsedWindow> windows;  ///< By directory; empty without a time window.

  std::vector<ProcessSummary> processes;
  std::vector<ThreadSummary> threads;    ///< Those in the trees.
  std::vector<ThreadSummary> set_aside;  ///< Those left out because of their kind.
  std::vector<Balance> rank_balance;     ///< By metric.
  std::vector<Balance> thread_balance;   ///< By metric: that of the process with most to gain.
  std::size_t threaded_processes = 0;    ///< Those in which at least two threads work.
  ParallelSummary parallel;              ///< Worked out from the processes', at the end of load().
  /// The sum of what was taken from ThreadSummary::sliced_values, unless that grew too large.
  std::vector<PathValue> other_sliced_values;
  bool sliced_values_lost = false;

  std::optional<output::SamplingStatistics> statistics;  ///< Unset for hpcrun's files.
  std::size_t profile_count = 0;
  bool unfinished = false;            ///< Some sampler has not written all that it measured.
  std::vector<output::Loss> losses;   ///< What the samplers did not measure or save.
  std::vector<std::string> skipped;   ///< A message for each file that could not be read.
  std::vector<std::string> warnings;  ///< Why names are missing.
  std::string selection;              ///< The options that narrowed the data, in words.
  std::uint64_t measured_at = 0;      ///< In nanoseconds since the epoch.

  [[nodiscard]] std::optional<std::size_t> find_metric(std::string_view name) const;
  /// CPUTIME or else the first, if `name` is empty. Case does not matter. Throws Error.
  [[nodiscard]] std::size_t choose_metric(const std::string& name) const;
  [[nodiscard]] ActivitySplit split(std::size_t metric) const;
  /// As output::held_share() defines it. Nothing for hpcrun's files.
  [[nodiscard]] std::optional<double> held_share() const;
  /// The time of the earliest trace point; nothing if there are no traces.
  [[nodiscard]] std::optional<std::uint64_t> trace_origin() const;
};

}  // namespace hpcsample::report
