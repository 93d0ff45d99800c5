#pragma once

#include <random>

#include "tracer/policy/stop_sampling.hpp"
#include "tracer/policy/timeline.hpp"
#include "tracer/policy/unseen_time.hpp"

namespace hpcsample::tracer::policy {

/// Draws a perf sampler's next period. It varies, so that a periodic program cannot fall into step.
Nanos draw_perf_period(Nanos mean, std::minstd_rand& random);

/// Samples a thread by a perf event on its CPU clock, which costs a fraction of a stop and is true
/// on any kernel. It is polled, and at times stopped, only to place the time that the event cannot
/// see: the more of that there is, and the more it varies, the more often.
class PerfSampling {
 public:
  /// `stack` is where the thread was last stopped.
  PerfSampling(const Settings& settings, const PerfOpened& opened, StackRef stack,
               const Ledger& ledger, std::uint32_t seed);

  Decision on(const PerfBatch& batch, Clock::time_point now, Ledger& ledger);
  Action on(const Runnable& poll);
  Action on(const Blocked& poll);
  void on(const Stopped& stop, Clock::time_point now);
  /// Hands out the time that has been placed.
  void settle(Ledger& ledger);
  /// Hands out all time. Returns the state in which stops take over.
  StopSampling::State close(Ledger& ledger);

  [[nodiscard]] NextPoll next_poll() const { return next_poll_; }
  [[nodiscard]] const Schedule& schedule() const { return schedule_; }

 private:
  /// No interrupt is due or out.
  struct Sampling {};
  struct StopDue {};
  struct AwaitingStop {
    std::optional<Site> sleep;  ///< Set if it was asleep.
  };
  /// The switches around our stop are still to be read.
  struct Resumed {
    StackRef stack;
    Clock::time_point stopped;
  };

  void discount_stolen_time(std::vector<Stretch>& stretches, const Ledger& ledger) const;
  void place(const Stretch& stretch);
  void place_sleep(const Stretch& stretch);
  void place_awake(const Stretch& stretch);
  [[nodiscard]] Nanos withheld_cpu() const;
  void hand_out(Ledger& ledger);
  void plan_next_poll(Clock::time_point now);
  [[nodiscard]] bool is_better_stopped() const;

  Settings settings_;
  Nanos window_;  ///< The longest time between two readings.
  std::minstd_rand random_;
  std::variant<Sampling, StopDue, AwaitingStop, Resumed> state_;
  Timeline timeline_;
  Schedule schedule_;
  Clock::time_point opened_;

  StackRef sampled_;     ///< The last stack that a sample gave.
  StackRef yielded_at_;  ///< Set if a stop last found it waiting for its CPU after a yield.
  UnseenRunning kernel_;
  UnseenRunning uncopied_;
  UnseenSleep sleep_;
  RecentShare running_;
  RecentShare queued_;
  RecentShare switch_cost_;
  Samples placed_;  ///< Their CPU time is still to be checked against the scheduler's.
  Nanos run_since_restart_{};
  Clock::time_point prompt_until_;  ///< Until then its sleeps are to be seen within a period.
  NextPoll next_poll_;
  Nanos spacing_;  ///< The mean, at present.
};

}  // namespace hpcsample::tracer::policy
