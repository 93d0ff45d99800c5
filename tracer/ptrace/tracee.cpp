#include "tracer/ptrace/tracee.hpp"

#include <sched.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>

#include "tracer/proc/new_syscalls.hpp"

namespace hpcsample::tracer {

int Tracee::seize(Exits exits) const {
  // Without TRACESYSGOOD, our death during a system-call stop would kill the program with SIGTRAP.
  constexpr long kOptions = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK |
                            PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC;
  const long options = kOptions | (exits == Exits::kStop ? PTRACE_O_TRACEEXIT : 0);
  return ptrace(PTRACE_SEIZE, tid_, nullptr, options) == 0 ? 0 : errno;
}

bool Tracee::interrupt() const { return ptrace(PTRACE_INTERRUPT, tid_, nullptr, nullptr) == 0; }
void Tracee::resume(int signal) const { ptrace(PTRACE_CONT, tid_, nullptr, long{signal}); }

void Tracee::resume_to_syscall(int signal) const {
  ptrace(PTRACE_SYSCALL, tid_, nullptr, long{signal});
}

void Tracee::listen() const { ptrace(PTRACE_LISTEN, tid_, nullptr, nullptr); }
bool Tracee::detach(int signal) const {
  return ptrace(PTRACE_DETACH, tid_, nullptr, long{signal}) == 0;
}

std::optional<TraceeRegisters> Tracee::registers() const {
  TraceeRegisters registers;
  if (ptrace(PTRACE_GETREGS, tid_, nullptr, &registers.user) != 0) return std::nullopt;
  return registers;
}

void Tracee::set_registers(const TraceeRegisters& registers) const {
  ptrace(PTRACE_SETREGS, tid_, nullptr, &registers.user);
}

bool Tracee::would_take_shared_signal() const {
  std::array<siginfo_t, 8> waiting;
  __ptrace_peeksiginfo_args range{0, PTRACE_PEEKSIGINFO_SHARED, waiting.size()};
  const long count = ptrace(PTRACE_PEEKSIGINFO, tid_, &range, waiting.data());
  std::uint64_t blocked = 0;
  if (count <= 0 || ptrace(PTRACE_GETSIGMASK, tid_, sizeof blocked, &blocked) != 0) return false;
  return std::any_of(waiting.begin(), waiting.begin() + count, [&](const siginfo_t& info) {
    return (blocked >> (info.si_signo - 1) & 1) == 0;
  });
}

bool Tracee::was_vforked() const {
  const SystemCall call = registers().value_or(TraceeRegisters{}).call();
  std::uint64_t flags = call.number == SYS_clone ? call.args[0] : 0;
  if (call.number == kClone3) {
    const long first_word = ptrace(PTRACE_PEEKDATA, tid_, call.args[0], nullptr);
    flags = first_word != -1 ? static_cast<std::uint64_t>(first_word) : 0;
  }
  return call.number == SYS_vfork || (flags & CLONE_VFORK) != 0;
}

pid_t Tracee::former_tid() const {
  unsigned long message = 0;
  return ptrace(PTRACE_GETEVENTMSG, tid_, nullptr, &message) == 0 ? static_cast<pid_t>(message)
                                                                  : tid_;
}

}  // namespace hpcsample::tracer
