#pragma once

#include <optional>

#include "tracer/arch/settled_results.hpp"
#include "tracer/ptrace/tracee.hpp"
#include "tracer/repair/transfers.hpp"
#include "tracer/repair/waits.hpp"

namespace hpcsample::tracer {

/// When a thread went to sleep in a system call, as far as polling it can tell.
struct SleepBounds {
  Clock::time_point earliest;
  Clock::time_point latest;
};

/// What is known of the system call that a stopped thread is leaving.
struct SyscallHistory {
  std::optional<SleepBounds> slept;  ///< Set if it was seen asleep in one, and not since.
  bool woken_early = false;          ///< By a signal or on purpose, rather than found running.
};

/// Undoes what being traced does to one thread's system calls.
///
/// A system call that was cut is made again, or finished piece by piece, through the program's own
/// instruction and under PTRACE_SYSCALL. Memory never changes, and TraceeRegisters knows which
/// registers do. A timeout is not rewritten: the system call gets its full length again, and is
/// ended from outside when the first would have expired. A timeout that cannot be read could start
/// over for ever, so after its second start the signals that the program ignores are blocked.
class SyscallRepair {
 public:
  /// Whether a stop with these registers may have cut a system call. Cheap.
  static bool may_be_cut(const TraceeRegisters& registers);

  /// First of all, at each stop but that of a system call.
  void on_stop(const TraceeRegisters& registers) { settled_.on_stop(registers); }
  /// The thread stopped for our interrupt, or for a signal that the program ignores.
  void on_disturbance(const Caller& caller, const TraceeRegisters& registers,
                      const SyscallHistory& history);
  /// A real signal or a job stop: the system call ends as it would have without us.
  void on_real_interruption(Tracee tracee, const TraceeRegisters& registers);
  /// Before on_real_interruption(), for a job stop.
  void on_job_stop(const TraceeRegisters& registers);
  void on_syscall_stop(const Caller& caller);

  /// While this holds, resume with resume_to_syscall().
  [[nodiscard]] bool follows_syscalls() const { return active() || settled_.follows_syscalls(); }
  /// While this holds, send no sampling interrupt, so that even a system call that always starts
  /// over gets to finish.
  [[nodiscard]] bool active() const { return phase_ != Phase::kIdle; }
  /// Whether the program would see a difference if we left now.
  [[nodiscard]] bool must_finish() const;
  /// When enforce_deadline() has to be called.
  [[nodiscard]] std::optional<Clock::time_point> deadline() const;
  void enforce_deadline(Tracee tracee);
  /// Ends a transfer with the count that it has reached, which is at least true.
  void give_up();

 private:
  enum class Phase : std::uint8_t { kIdle, kArmed, kInSyscall };

  void begin_transfer(const Caller& caller, const SyscallHistory& history);
  void begin_wait(const Caller& caller, const SyscallHistory& history, bool cut_again);
  void block_ignored_signals(const Caller& caller);
  void start_clock(const std::optional<Timeout>& timeout, const SyscallHistory& history);
  void continue_transfer(const Caller& caller, long result);
  void continue_wait(Tracee tracee, long result);
  void arm(Tracee tracee, const SystemCall& syscall);
  void arm_again(Tracee tracee, long code);
  void settle(const TraceeRegisters& registers, bool handler_may_run);
  void finish(Tracee tracee, long result);
  [[nodiscard]] bool expired() const { return expiry_ && Clock::now() >= *expiry_; }

  Phase phase_ = Phase::kIdle;
  TraceeRegisters cut_;  ///< At the stop that cut the system call.
  SettledResults settled_;
  std::optional<Remainder> remainder_;
  long done_ = 0;
  std::optional<Clock::time_point> expiry_;
  long expiry_result_ = 0;
  Nanos stretch_{};  ///< By how much the system call's own timeout would now be late.
  Nanos timeout_{};
  bool interrupted_for_expiry_ = false;
  bool given_up_ = false;
  bool cut_again_ = false;      ///< The wait that was last made again has been cut once more.
  bool needs_shelter_ = false;  ///< From ignored signals, since its timeout is hidden.
  std::optional<std::uint64_t> own_mask_;  ///< The program's, while ours is in its place.
  /// A job stop has made it call restart_syscall, as it would have without us.
  bool has_resumed_by_itself_ = false;
};

}  // namespace hpcsample::tracer
