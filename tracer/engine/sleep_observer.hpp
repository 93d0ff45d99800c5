#pragma once

#include "tracer/engine/sampling_tools.hpp"
#include "tracer/repair/syscall_repair.hpp"

namespace hpcsample::tracer {

/// Finds out where one thread sleeps without disturbing it, and remembers its last sleep, which a
/// repair of the system call may need to know.
class SleepObserver {
 public:
  /// What a poll needs to walk a sleeper's stack.
  struct Subject {
    Caller caller;
    ThreadProbe& probe;
    StackHint& hint;
    bool wants_stack = true;
    SharedStack under_repair;  ///< The stack of a system call that is being repaired.
  };

  /// `since` is when the thread was last known to be elsewhere.
  policy::Blocked observe(SamplingTools& tools, const Subject& subject, const Activity& activity,
                          const Schedule& schedule, Clock::time_point since);
  void note_awake() { asleep_ = false; }
  /// It was stopped in its sleep for its registers, and is expected back there.
  void note_stop(SharedStack stack, std::string_view syscall, const Schedule& schedule);

  /// Whether it still lies where it was seen, and nothing more is to be learnt there.
  [[nodiscard]] bool is_unmoved(const Schedule& schedule) const;
  /// False while the walk waits for a module, and may then turn out to need a stop.
  [[nodiscard]] bool stack_is_final() const;
  [[nodiscard]] bool may_be_timing_out(const Caller& caller, const Schedule& schedule,
                                       Nanos cpu_since_poll, Clock::time_point now) const;
  /// What the polls tell about the system call that the stopped thread is leaving.
  [[nodiscard]] SyscallHistory history(pid_t tid, const TraceeRegisters& registers,
                                       bool woken_early) const;

 private:
  struct Sleep {
    Activity where;
    std::string_view syscall;
    SleepBounds began;
    std::uint64_t turns = 0;
    std::uint64_t number = 0;  ///< Of all its sleeps; taken only where a timeout may need repair.
    SharedStack stack;
    bool disturbed = false;
    bool walk_was_deferred = false;
  };

  static SharedStack walk(SamplingTools& tools, const Subject& subject, const Activity& activity);

  std::optional<Sleep> last_;
  bool asleep_ = false;
};

}  // namespace hpcsample::tracer
