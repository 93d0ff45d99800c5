#pragma once

#include <random>

#include "tracer/engine/run.hpp"
#include "tracer/engine/task.hpp"

namespace hpcsample::tracer {

/// Leaves threads that compute without pause to a PerfSampler, whose samples cost a fraction of a
/// stop, and takes them back when they do something else.
class Tapper {
 public:
  Tapper(Run& run, StackWalker& walker);

  /// The stack in `task` was taken at a stop, and stands for `wall`.
  void note_stop(Task& task, const Sighting& sighting, Nanos wall) const;
  /// Taps a thread that has just been resumed, if it has earned that.
  void try_to_tap(Task& task);

  /// Records the samples that have come, and sets the task's next look. False if the tap was taken
  /// off: the time since `task.last_look` is then for an ordinary look to claim.
  bool attend(Task& task, const Schedule& schedule);
  /// The same, but the tap is always taken off.
  void take_off(Task& task, const Schedule& schedule, bool ending);

 private:
  [[nodiscard]] TapCredit& credit_of(Task& task) const;
  [[nodiscard]] Nanos window(Task& task) const;
  Nanos draw_period(Nanos window);
  void record(Task& task, const PerfSampler::Batch& batch, const Schedule& schedule, bool ending);
  void post(Task& task, const Stretch& stretch, double cpu_scale, Clock::time_point time) const;
  bool walk(Task& task, const RingRecord& sample);
  [[nodiscard]] bool may_stay(Task& task) const;
  void hand_back(Task& task) const;

  Run& run_;
  StackWalker& walker_;
  const Nanos period_;
  const Nanos longest_window_;
  std::minstd_rand random_;
  EarlierCode code_;
};

}  // namespace hpcsample::tracer
