#pragma once

#include <memory>

#include "tracer/engine/preempter.hpp"
#include "tracer/engine/task.hpp"
#include "tracer/policy/pace.hpp"

namespace hpcsample::tracer {

/// Where a tracing thread runs. It serves one CPU, that of its busy threads: from the CPU itself,
/// so that its waking preempts them, or from an idle one with a Preempter. Only our own threads are
/// ever moved.
class CpuPlacement {
 public:
  explicit CpuPlacement(Run& run) : run_(run) {}
  CpuPlacement(const CpuPlacement&) = delete;
  CpuPlacement& operator=(const CpuPlacement&) = delete;
  ~CpuPlacement() { set_preempter(false); }

  /// The CPU on which one of its threads has lately been running; otherwise -1.
  [[nodiscard]] int served_cpu(Clock::time_point now) const { return now < vacant_at_ ? cpu_ : -1; }
  [[nodiscard]] Clock::time_point vacant_at() const { return vacant_at_; }
  [[nodiscard]] pid_t focus() const { return focus_; }
  [[nodiscard]] bool uses_preempter() const { return has_preempter_ && expects_interrupt_; }
  /// When the tracing thread has to wake next, for a tick that is `due`.
  [[nodiscard]] Clock::time_point wake_time(Clock::time_point due, Clock::time_point now) const;
  [[nodiscard]] bool is_time_for(Clock::time_point due, Clock::time_point now) const {
    return now >= due - (uses_preempter() ? lead_ : Nanos::zero());
  }

  /// Call it on the tracing thread's thread, before anything else.
  void take_up();

  /// `task` was sampled on its CPU, and is still stopped. Updates its placement.
  void observe(Task& task, const Sighting& sighting, Nanos period);
  /// Takes up the CPU of a task that arrives, unless it is serving another.
  void welcome(const Task& task, Nanos period, Clock::time_point now);
  /// Stays with the CPU of a task that has a perf sampler until its next poll. If it is serving
  /// another, it asks for a stop at which the task can be handed over.
  void follow_perf_sampled(Task& task, Clock::time_point now);
  /// Moves the tracing thread if that is called for. No thread should be held meanwhile.
  void settle(Clock::time_point now);

  /// For a tracing thread with a preempter: waits until the served CPU is held. False if the tick
  /// was put off.
  bool hold(policy::Pace& pace);
  /// `next_tick` is set if that is sure to interrupt the focus.
  void release(std::optional<Clock::time_point> next_tick);
  /// A tick that will not interrupt the focus needs no preparing.
  void expect_interrupt(bool expected) { expects_interrupt_ = expected; }

 private:
  [[nodiscard]] Nanos early_wakeup() const;
  void focus_on(const Task& task, Clock::time_point now, Clock::time_point until);
  void set_preempter(bool wanted);
  void stand_on(const CpuSet& cpus);

  Run& run_;
  int cpu_ = -1;
  pid_t focus_ = 0;
  Clock::time_point vacant_at_;
  Clock::time_point next_review_;
  CpuSet standing_on_;
  bool has_short_slice_ = false;
  bool focus_has_perf_ = false;
  bool expects_interrupt_ = true;
  bool has_preempter_ = false;
  Nanos lead_ = std::chrono::microseconds(100);
  int holds_missed_ = 0;
  int early_wakeups_left_ = 0;
  std::unique_ptr<Preempter> preempter_;
};

}  // namespace hpcsample::tracer
