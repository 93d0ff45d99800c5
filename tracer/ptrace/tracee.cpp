#include "tracer/ptrace/tracee.hpp"

#include <sys/ptrace.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>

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

std::optional<TraceeRegisters> Tracee::registers(const ReadMemory& memory) const {
  return TraceeRegisters::read(tid_, memory);
}

void Tracee::set_registers(const TraceeRegisters& registers) const { registers.write(tid_); }

void Tracee::insist_on(const SystemCall& syscall) const {
  TraceeRegisters::insist_on(tid_, syscall);
}

siginfo_t Tracee::signal_info() const {
  siginfo_t info{};
  ptrace(PTRACE_GETSIGINFO, tid_, nullptr, &info);
  return info;
}

std::optional<std::uint64_t> Tracee::signal_mask() const {
  std::uint64_t blocked = 0;
  if (ptrace(PTRACE_GETSIGMASK, tid_, sizeof blocked, &blocked) != 0) return std::nullopt;
  return blocked;
}

void Tracee::set_signal_mask(std::uint64_t blocked) const {
  ptrace(PTRACE_SETSIGMASK, tid_, sizeof blocked, &blocked);
}

bool Tracee::would_take_shared_signal() const {
  std::array<siginfo_t, 8> waiting;
  __ptrace_peeksiginfo_args range{0, PTRACE_PEEKSIGINFO_SHARED, waiting.size()};
  const long count = ptrace(PTRACE_PEEKSIGINFO, tid_, &range, waiting.data());
  const std::optional<std::uint64_t> blocked = count > 0 ? signal_mask() : std::nullopt;
  if (!blocked) return false;
  return std::any_of(waiting.begin(), waiting.begin() + count, [&](const siginfo_t& info) {
    return (*blocked >> (info.si_signo - 1) & 1) == 0;
  });
}

bool Tracee::was_vforked() const { return started_by_vfork(tid_); }

pid_t Tracee::former_tid() const {
  unsigned long message = 0;
  return ptrace(PTRACE_GETEVENTMSG, tid_, nullptr, &message) == 0 ? static_cast<pid_t>(message)
                                                                  : tid_;
}

}  // namespace hpcsample::tracer
