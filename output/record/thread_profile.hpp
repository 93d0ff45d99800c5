#pragma once

#include <mutex>
#include <vector>

#include "output/format/ongoing_waits.hpp"
#include "output/format/trace.hpp"
#include "output/record/context_tree.hpp"
#include "output/record/recorder.hpp"
#include "output/record/run_state.hpp"
#include "output/record/usage_log.hpp"

namespace hpcsample::output {

struct MetricTally {
  double total = 0;
  std::uint64_t samples = 0;
  /// Of the weights of samples taken while running. Their ratio is Metric::quantum.
  double running_sum = 0;
  double running_squares = 0;
  bool multiplexed = false;
};

/// Everything about a profile but its tree, counted from its beginning.
struct ThreadTally {
  ThreadInfo first_thread;
  SamplingStatistics statistics;
  std::vector<MetricTally> metrics;
  bool running = false;
  std::uint64_t changes = 0;
  /// The changes that `wait` cannot stand for.
  std::uint64_t moves = 0;
  OngoingWait wait;  ///< The latest. Its call is empty if there was none.
};

struct ProfileSnapshot {
  ThreadTally tally;
  TreeData tree;
  std::vector<TraceEntry> trace;  ///< Since the last snapshot. Names no node that `tree` lacks.
};

/// What one `.hpcrun` and its trace hold: one thread, or several in turn. Thread-safe.
class ThreadProfile {
 public:
  ThreadProfile(RunState& run, std::uint32_t number, std::uint64_t run_start);
  ThreadProfile(const ThreadProfile&) = delete;
  ~ThreadProfile();

  [[nodiscard]] std::uint32_t number() const { return number_; }
  void begin_thread(const ThreadInfo& thread);
  void end_thread();

  void add(const Sample& sample);
  void add_unsampled(std::span<const MetricValue> values, TimeSpan span);
  void add_cost(std::chrono::nanoseconds held, std::chrono::nanoseconds covered,
                std::uint64_t polls);
  void add_long_slice_time(std::chrono::nanoseconds cpu, std::chrono::nanoseconds kernel);
  void add_schedule(std::chrono::nanoseconds without_cpu, std::uint64_t switches, TimeSpan span);
  void add_usage(const ProcessUsage& usage);
  void add_lost(std::uint64_t samples);
  void mark_multiplexed(std::size_t metric);

  [[nodiscard]] ThreadTally tally() const;
  [[nodiscard]] UsageLog usage() const;
  /// These two are for the writer's thread alone. copy() lets samplers in between slices of the
  /// tree; release() frees the tree here.
  ProfileSnapshot copy();
  ProfileSnapshot release();

 private:
  class Change;

  [[nodiscard]] bool usable(const MetricValue& value) const;
  [[nodiscard]] bool lengthens_wait(const Sample& sample, std::uint32_t leaf) const;
  void add_weight(std::uint32_t leaf, const MetricValue& value, std::string_view waiting_in,
                  TimeSpan span);
  void trace_sample(std::uint32_t node, std::uint64_t time, double seconds, bool waiting);
  void trace_gap(std::uint64_t time);
  void push_trace(std::uint64_t time, std::uint32_t node);
  std::vector<TraceEntry> take_trace();
  template <typename Item>
  void copy_in_slices(const std::vector<Item>& from, std::vector<Item>& to);

  RunState& run_;
  const std::uint32_t number_;
  const double period_;  // Seconds between samples; 0 if there is no such thing.
  const std::size_t wall_metric_;
  mutable std::mutex mutex_;
  ContextTree tree_;
  ThreadTally tally_;
  UsageLog usage_;
  std::vector<TraceEntry> trace_;
  std::uint64_t last_running_ = 0;  // Time of the latest trace record, unless it is a wait or gap.
  double since_record_ = 0;         // Seconds of samples, from the latest trace record on.
};

}  // namespace hpcsample::output
