#pragma once

#include <functional>
#include <random>

#include "tracer/options/options.hpp"
#include "tracer/policy/observation.hpp"

namespace hpcsample::tracer::policy {

/// When a tracing thread polls: at random intervals, so that a periodic program cannot fall into
/// step, and more slowly if that keeps the cost within bounds.
class Pace {
 public:
  /// `own_cpu_time` tells how long the tracing thread has run. It is asked every few ticks.
  Pace(const TimerOptions& timers, Clock::time_point now, std::function<Nanos()> own_cpu_time);

  [[nodiscard]] Clock::time_point due() const { return due_; }
  [[nodiscard]] Nanos period() const { return period_; }
  /// Whether slowing down has cost enough samples to tell the user.
  [[nodiscard]] bool was_slowed() const;

  /// Starts the round that is due and draws the time of the next.
  Tick begin_tick(Clock::time_point now);
  void postpone_to(Clock::time_point time) { due_ = std::max(due_, time); }
  /// Nothing needs a poll before `time`, unless rouse() says otherwise.
  void rest_until(Clock::time_point time);
  void rouse(Clock::time_point now);
  /// A random time up to `longest`.
  Nanos jitter(Nanos longest);
  void add_cost(Nanos held) { held_ += held; }

 private:
  void govern(Clock::time_point now);
  [[nodiscard]] Nanos allowance(Nanos time) const;

  const TimerOptions& timers_;
  const std::function<Nanos()> own_cpu_time_;
  const double overhead_;
  std::minstd_rand random_;
  Nanos period_;
  Clock::time_point due_;
  std::optional<Clock::time_point> due_if_roused_;
  Clock::time_point started_;
  Clock::time_point last_;
  Clock::time_point judged_;
  Nanos savings_;
  int ticks_ = 0;
  Nanos held_{};
  Nanos own_cpu_{};
  Nanos cost_{};
  Nanos skipped_{};
};

}  // namespace hpcsample::tracer::policy
