#include "tracer/arch/aarch64/first_argument.hpp"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "tracer/proc/procfs.hpp"
#include "tracer/proc/thread_probe.hpp"

namespace hpcsample::tracer {
namespace {

/// Older headers lack PTRACE_GET_SYSCALL_INFO.
constexpr long kGetSyscallInfo = 0x420e;
struct SyscallInfo {
  static constexpr std::uint8_t kAtSeccompStop = 3;

  std::uint8_t kind;
  std::uint32_t architecture;
  std::uint64_t pc;
  std::uint64_t sp;
  std::uint64_t number;
  std::uint64_t first_argument;
};

}  // namespace

int kernel_syscall_number(pid_t tid) {
  int number = -1;
  iovec room{&number, sizeof number};
  ptrace(PTRACE_GETREGSET, tid, NT_ARM_SYSTEM_CALL, &room);
  return number;
}

void set_kernel_syscall_number(pid_t tid, int number) {
  iovec value{&number, sizeof number};
  ptrace(PTRACE_SETREGSET, tid, NT_ARM_SYSTEM_CALL, &value);
}

std::optional<std::uint64_t> first_argument_from_proc(pid_t tid, int number) {
  const UniqueFd file = open_for_reading(proc_path(tid, "syscall"));
  if (!file) return std::nullopt;
  // Were we to die in between, the number would be ignored: the kernel has already decided whether
  // to restart, and forgets it again at its next entry.
  const int before = kernel_syscall_number(tid);
  if (before < 0) set_kernel_syscall_number(tid, number);
  std::array<char, 256> text;
  const ssize_t length = TEMP_FAILURE_RETRY(read(file.get(), text.data(), text.size()));
  if (before < 0) set_kernel_syscall_number(tid, before);
  if (length <= 0) return std::nullopt;
  const SystemCall call = parse_activity({text.data(), static_cast<std::size_t>(length)}).call;
  return call.number >= 0 ? std::optional(call.args[0]) : std::nullopt;
}

std::optional<std::uint64_t> first_argument_from_ptrace(pid_t tid) {
  // The kernel tells the kind of a stop by its signal's code, which a tracer may set.
  siginfo_t real{};
  if (ptrace(PTRACE_GETSIGINFO, tid, nullptr, &real) != 0) return std::nullopt;
  siginfo_t as_seccomp = real;
  as_seccomp.si_code = SIGTRAP | PTRACE_EVENT_SECCOMP << 8;
  if (ptrace(PTRACE_SETSIGINFO, tid, nullptr, &as_seccomp) != 0) return std::nullopt;
  SyscallInfo info{};
  syscall(SYS_ptrace, kGetSyscallInfo, tid, sizeof info, &info);
  ptrace(PTRACE_SETSIGINFO, tid, nullptr, &real);
  if (info.kind != SyscallInfo::kAtSeccompStop) return std::nullopt;
  return info.first_argument;
}

std::optional<std::uint64_t> first_argument_of_last_call(pid_t tid, int number) {
  const auto argument = first_argument_from_proc(tid, number);
  return argument ? argument : first_argument_from_ptrace(tid);
}

}  // namespace hpcsample::tracer
