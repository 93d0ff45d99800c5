#pragma once

#include <memory>

#include "tracer/engine/pace.hpp"
#include "tracer/engine/preempter.hpp"
#include "tracer/engine/sampler.hpp"

namespace hpcsample::tracer {

/// Where a lane runs. It serves one CPU, that of its busy threads: from the CPU itself, so that its
/// waking preempts them, or from an idle one with an Preempter. Only our own threads are ever
/// moved.
class CpuPlacement {
 public:
  explicit CpuPlacement(Run& run) : run_(run) {}
  CpuPlacement(const CpuPlacement&) = delete;
  CpuPlacement& operator=(const CpuPlacement&) = delete;
  ~CpuPlacement() { set_ushered(false); }

  /// The CPU on which one of its threads has lately been running; otherwise -1.
  [[nodiscard]] int served_cpu(Clock::time_point now) const { return now < vacant_at_ ? cpu_ : -1; }
  [[nodiscard]] Clock::time_point vacant_at() const { return vacant_at_; }
  [[nodiscard]] pid_t focus() const { return focus_; }
  [[nodiscard]] bool is_ushered() const { return ushered_; }
  /// When the lane has to wake next, for a tick that is `due`.
  [[nodiscard]] Clock::time_point wake_time(Clock::time_point due, Clock::time_point now) const;
  [[nodiscard]] bool is_time_for(Clock::time_point due, Clock::time_point now) const {
    return now >= due - (ushered_ ? lead_ : Nanos::zero());
  }

  /// Call it on the lane's thread, before anything else.
  void take_up();

  /// `task` was sampled on its CPU, and is still stopped. Updates task.cpu and task.samples_astray.
  void observe(Task& task, const Sighting& sighting, Nanos period);
  /// Takes up the CPU of a task that arrives, unless it is serving another.
  void welcome(const Task& task, Nanos period, Clock::time_point now);
  /// Stays with the CPU of a tapped task until its next look, unless it is serving another.
  void keep_for_tapped(const Task& task, Clock::time_point now);
  /// Moves the lane if that is called for. No thread should be held meanwhile.
  void settle(Clock::time_point now);

  /// For an ushered lane: waits until the served CPU is held. False if the tick was put off.
  bool hold(Pace& pace);
  void release(Clock::time_point next_tick);

 private:
  [[nodiscard]] Nanos knock() const;
  void focus_on(const Task& task, Clock::time_point now, Clock::time_point until);
  void set_ushered(bool ushered);
  void stand_on(const CpuSet& cpus);

  Run& run_;
  int cpu_ = -1;
  pid_t focus_ = 0;
  Clock::time_point vacant_at_;
  Clock::time_point next_review_;
  CpuSet standing_on_;
  bool has_short_slice_ = false;
  bool focus_is_tapped_ = false;
  bool ushered_ = false;
  Nanos lead_ = std::chrono::microseconds(100);
  int holds_missed_ = 0;
  int knocks_left_ = 0;
  std::unique_ptr<Preempter> usher_;
};

}  // namespace hpcsample::tracer
