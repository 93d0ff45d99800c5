#pragma once

#include "tracer/engine/sampling_tools.hpp"
#include "tracer/policy/ledger.hpp"

namespace hpcsample::tracer {

/// One thread's open profile: takes what the policy has weighed, and what sampling has cost.
class ThreadRecord {
 public:
  /// `ledger` tells from when the thread's time counts.
  ThreadRecord(Run& run, Process& process, pid_t tid, const policy::Ledger& ledger);

  void take_samples(policy::Ledger& ledger);
  void finish_walks(StackWalker& walker) { queue_->finish_walks(walker, false); }
  void add_held(Nanos held) { held_ += held; }
  void add_schedule(const Schedule& before, const Schedule& latest);
  void report_cost(const policy::Ledger& ledger);
  void stop_counters() { counters_.reset(); }
  /// Leaves the walks that still wait for a module to `tools`.
  void close(SamplingTools& tools, const policy::Ledger& ledger, std::uint64_t perf_samples);

 private:
  const TimerOptions& timers_;
  const pid_t tid_;
  const bool has_short_slice_;
  output::ProcessRecorder& process_;
  std::unique_ptr<SampleQueue> queue_;
  std::shared_ptr<void> counters_;
  Nanos held_{};
  Nanos queued_{};
  std::uint64_t turns_ = 0;
  Clock::time_point reported_;
  std::uint64_t periods_reported_ = 0;
  Nanos cpu_reported_;
  Nanos kernel_time_reported_{};
};

}  // namespace hpcsample::tracer
