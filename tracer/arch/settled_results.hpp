#pragma once

#include "tracer/arch/tracee_registers.hpp"

namespace hpcsample::tracer {

/// The results of one thread's system calls that no later stop may take for cut ones: the EINTR
/// that a handler returns to, or what a repair has ended with. Where the kernel tells by itself
/// whether a thread is leaving a system call, there is nothing to keep.
class SettledResults {
 public:
  /// The thread is to go on with these registers, perhaps after a signal handler.
  void add(const TraceeRegisters& registers, bool handler_may_run);
  /// Whether a thread that seems to be leaving a system call is only coming back to such a result.
  bool holds(const TraceeRegisters& registers, bool slept_in_call, const ReadMemory& memory);

  /// One of these has to be called first at every stop.
  void on_stop(const TraceeRegisters& registers);
  void on_syscall_stop(pid_t tid);
  /// While this holds, the thread has to stop at each system call.
  [[nodiscard]] bool follows_syscalls() const;

 private:
  [[maybe_unused]] SettledState state_;  // Empty on x86-64.
};

}  // namespace hpcsample::tracer
