#include "tracer/arch/syscalls.hpp"

#include <sched.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "tracer/arch/tracee_registers.hpp"
#include "tracer/proc/new_syscalls.hpp"

namespace hpcsample::tracer {

long generic_syscall(long number) { return number; }

bool started_by_vfork(pid_t tid) {
  // A new task starts with its parent's registers, so they still show the system call.
  const SystemCall origin = TraceeRegisters::read(tid).value_or(TraceeRegisters{}).syscall();
  std::uint64_t flags = origin.number == SYS_clone ? origin.args[0] : 0;
  if (origin.number == kClone3) {
    const long first_word = ptrace(PTRACE_PEEKDATA, tid, origin.args[0], nullptr);
    flags = first_word != -1 ? static_cast<std::uint64_t>(first_word) : 0;
  }
  return (flags & CLONE_VFORK) != 0;
}

}  // namespace hpcsample::tracer
