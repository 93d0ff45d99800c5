#pragma once

#include <vector>

#include "tracer/engine/pace.hpp"
#include "tracer/engine/run.hpp"
#include "tracer/engine/tapper.hpp"

namespace hpcsample::tracer {

/// Looks at one lane's threads and keeps their accounts.
class Sampler {
 public:
  /// `rouse` asks for a tick soon, from any thread.
  Sampler(Run& run, std::function<void()> rouse)
      : run_(run), rouse_(std::move(rouse)), walker_(run.library), tapper_(run, walker_) {}

  /// Time counts from the task's `last_look` and `schedule`. Unless `at_once`, nothing is recorded
  /// before its first look or its end.
  void begin(Task& task, bool at_once);
  /// Closes the account. `last` is the thread's final schedule, if that is still to be had.
  void end(Task& task, std::optional<Schedule> last);

  /// Records a sleeper where it lies, or interrupts a running thread. `crowd` is the number of
  /// threads in the lane: the more there are, the less often a long sleeper is looked at.
  void look(Task& task, const Tick& tick, std::size_t crowd);

  /// Takes the stack of a stopped thread.
  void capture(Task& task, const TraceeRegisters& registers);
  /// The same for a thread that has answered its interrupt; record() follows once it runs again.
  Sighting answer(Task& task, const TraceeRegisters& registers);
  /// Returns how long the thread was held.
  Nanos record(Task& task, const Sighting& sighting);
  /// After record(): leaves the samples to the kernel from now on, if the thread is fit for that.
  void try_to_tap(Task& task);

  /// What the looks tell about the call that `task` is leaving.
  static SyscallHistory history(const Task& task, const TraceeRegisters& registers,
                                bool woken_early);

  /// Finishes walks that waited for a module.
  void clear_ended_backlogs(bool give_up);
  [[nodiscard]] bool has_ended_backlogs() const { return !ended_.empty(); }

 private:
  [[nodiscard]] bool takes_stacks(const Task& task) const;
  [[nodiscard]] bool takes_sleeping_stacks(const Task& task) const;
  ThreadAccount& account_of(Task& task);
  void look_at_sleeper(Task& task, const Tick& tick, const Activity& activity,
                       Clock::time_point since);
  void look_at_runner(Task& task, const Tick& tick, const Activity& activity, Nanos unseen_cpu,
                      Nanos interval);
  static bool wants_second_walk(const Task& task);
  void look_at_unmoved(Task& task, const Tick& tick, std::size_t crowd);
  void let_doze(Task& task, const Tick& tick, std::size_t crowd);
  bool walk_sleeper(Task& task, const Activity& activity);
  static void interrupt(Task& task, const Tick& tick, Interrupt interrupt);
  void record_off_cpu(Task& task, const Tick& tick);
  Nanos pass_time(Task& task, const Schedule& schedule, Clock::time_point now, std::uint64_t looks);
  void log_particulars(const Task& task) const;
  void charge_ended_sleep(Task& task, Nanos awake);

  Run& run_;
  std::function<void()> rouse_;
  StackWalker walker_;
  Tapper tapper_;
  std::vector<std::unique_ptr<ThreadAccount>> ended_;
};

}  // namespace hpcsample::tracer
