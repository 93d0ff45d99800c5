#pragma once

#include "tracer/policy/perf_sampling.hpp"

namespace hpcsample::tracer::policy {

/// When to sample one thread, and what each sample stands for. It makes no system call and reads
/// no clock, so any sequence of observations can be replayed.
///
/// Once the thread has exited, the CPU and wall time handed out equal the time that passed. None
/// goes to a stack that was seen only after a sleep that was known to lie in between.
class ThreadPolicy {
 public:
  /// Time counts from `start` and `schedule`.
  ThreadPolicy(const Settings& settings, Clock::time_point start, const Schedule& schedule,
               std::uint32_t seed);

  Decision on(const Observation& observation, Clock::time_point now);

  [[nodiscard]] NextPoll next_poll() const;
  [[nodiscard]] Ledger& ledger() { return ledger_; }
  [[nodiscard]] const Ledger& ledger() const { return ledger_; }

 private:
  using Perf = std::unique_ptr<PerfSampling>;

  template <typename Seen>
  Decision decide(StopSampling& stops, const Seen& seen, Clock::time_point now);
  template <typename Seen>
  Decision decide(Perf& perf, const Seen& seen, Clock::time_point now);
  Decision consider_perf(const Stopped& stop, Clock::time_point now);
  StopSampling& return_to_stops(PerfSampling& perf);

  Settings settings_;
  Ledger ledger_;
  std::minstd_rand random_;
  std::variant<StopSampling, Perf> method_;  ///< Most threads never need the larger one.
  StackRef stopped_at_;
  int stops_before_perf_;
  Schedule at_stop_;
  Clock::time_point stop_time_;
};

}  // namespace hpcsample::tracer::policy
