#pragma once

#include "tracer/perf/sample_ring.hpp"

namespace hpcsample::tracer {

/// What a thread did between two instants.
struct Stretch {
  Nanos running{};
  Nanos queued{};
  Nanos missed{};  ///< Running too, but the samples that were due did not come.
  Nanos asleep{};

  [[nodiscard]] Nanos cpu() const { return running + missed; }
  [[nodiscard]] Nanos wall() const { return cpu() + queued + asleep; }
  /// The part for which no sample speaks.
  [[nodiscard]] Nanos blind() const { return missed + asleep; }

  Stretch& operator+=(const Stretch& other) {
    running += other.running;
    queued += other.queued;
    missed += other.missed;
    asleep += other.asleep;
    return *this;
  }
};

/// Works out from a thread's context switches what each sample of its CPU clock stands for.
///
/// Without privileges, a sample that falls due in the kernel is dropped without a word. That shows
/// only as a period of running time with no sample at its end.
class Timeline {
 public:
  Timeline(Clock::time_point start, Nanos period)
      : now_(start), period_(period), until_due_(period) {}

  /// For a sample, returns the stretch since the sample before; otherwise an empty one.
  Stretch follow(const RingRecord& record);
  void advance_to(Clock::time_point time);
  /// The kernel has just begun a new period, of this length.
  void restart(Nanos period);

  /// The stretch since the last sample.
  [[nodiscard]] const Stretch& open() const { return open_; }
  [[nodiscard]] bool is_running() const { return state_ == RingRecord::Kind::kResumed; }
  /// Zero unless the thread is asleep now.
  [[nodiscard]] Nanos asleep_for() const;

 private:
  void miss_overdue_samples(Nanos grace);

  Clock::time_point now_;
  RingRecord::Kind state_ = RingRecord::Kind::kResumed;
  Clock::time_point state_began_;
  Nanos period_;
  Nanos until_due_;  ///< Of running time.
  Stretch open_;
};

}  // namespace hpcsample::tracer
