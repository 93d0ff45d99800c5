#pragma once

#include <vector>

#include "tracer/policy/observation.hpp"

namespace hpcsample::tracer::policy {

/// A stretch of a thread's life in which nothing changed.
struct Stretch {
  enum class State : std::uint8_t { kRunning, kQueued, kAsleep };
  /// What came of the last sample that was due.
  enum class Tick : std::uint8_t {
    kSampled,
    kUncopied,  ///< Its copy of the stack fell short.
    kDropped,   ///< It fell due in the kernel.
    kLost,      ///< The buffer was full.
  };

  State state = State::kRunning;
  Tick tick = Tick::kSampled;
  Clock::time_point start;
  Nanos length{};
  StackRef sample;  ///< Set if the stretch begins with one. It may then be empty.
};

/// Works out from a thread's context switches what each sample of its CPU clock stands for: the
/// running time up to the next one that is due.
///
/// Without privileges, a sample that falls due in the kernel is dropped without a word. That shows
/// only as a period of running time with no sample at its end.
class Timeline {
 public:
  /// The thread is taken to be running.
  Timeline(Clock::time_point start, Nanos period)
      : now_(start), period_(period), until_due_(period) {}

  /// The stretches up to `now`, valid until the next call. Events are taken to lie between the last
  /// call and `now`, whatever their clock says.
  std::vector<Stretch>& follow(std::span<const PerfEvent> events, Clock::time_point now);
  /// The kernel begins a new period, of this length. Not while a sample is overdue.
  void restart(Nanos period) { until_due_ = period_ = period; }

  [[nodiscard]] Stretch::State state() const { return state_; }
  /// Running time that is in no stretch yet, since its sample may only be late.
  [[nodiscard]] Nanos overdue() const { return std::max(-until_due_, Nanos::zero()); }

 private:
  void follow(const PerfEvent& event);
  void decide_overdue();
  void advance_to(Clock::time_point time);
  void run_for(Nanos time);
  void add(Stretch::State state, Clock::time_point start, Nanos length);

  Clock::time_point now_;
  Stretch::State state_ = Stretch::State::kRunning;
  Stretch::Tick tick_ = Stretch::Tick::kSampled;
  Nanos period_;
  Nanos until_due_;  ///< Of running time.
  std::vector<Stretch> stretches_;
};

}  // namespace hpcsample::tracer::policy
