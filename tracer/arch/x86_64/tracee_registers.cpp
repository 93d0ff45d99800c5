#include "tracer/arch/tracee_registers.hpp"

#include <sys/ptrace.h>
#include <sys/syscall.h>

#include <cerrno>

#include "syscall_exit.hpp"

namespace hpcsample::tracer {
namespace {

std::optional<std::uint32_t> code_around(pid_t tid, std::uint64_t pc) {
  errno = 0;
  const long word = ptrace(PTRACE_PEEKTEXT, tid, pc - kSyscallInstruction.size(), nullptr);
  return errno == 0 ? std::optional(static_cast<std::uint32_t>(word)) : std::nullopt;
}

}  // namespace

bool is_after_syscall(const user_regs_struct& registers, std::optional<std::uint32_t> code) {
  constexpr std::uint32_t kSyscall = 0x050f;
  // For a restart the kernel steps back onto the instruction, and puts a call's number in `rax`.
  const bool has_number =
      registers.rax == registers.orig_rax || registers.rax == SYS_restart_syscall;
  // A signal handler begins with 0 there.
  if (!code) return !has_number && registers.rax != 0;
  return (*code & 0xffff) == kSyscall && !(has_number && *code >> 16 == kSyscall);
}

std::optional<TraceeRegisters> TraceeRegisters::read(pid_t tid, const ReadMemory& /*memory*/) {
  TraceeRegisters registers;
  user_regs_struct& read = registers.kernel_;
  if (ptrace(PTRACE_GETREGS, tid, nullptr, &read) != 0) return std::nullopt;
  // Without FRED, `syscall` leaves its return address in rcx.
  registers.kernel_.leaving_syscall =
      registers.syscall().number >= 0 &&
      (read.rcx == read.rip || is_after_syscall(read, code_around(tid, read.rip)));
  return registers;
}

void TraceeRegisters::write(pid_t tid) const {
  ptrace(PTRACE_SETREGS, tid, nullptr, static_cast<const user_regs_struct*>(&kernel_));
}

void TraceeRegisters::insist_on(pid_t /*tid*/, const SystemCall& /*syscall*/) {}

RuntimeAddr TraceeRegisters::pc() const { return RuntimeAddr{kernel_.rip}; }
RuntimeAddr TraceeRegisters::sp() const { return RuntimeAddr{kernel_.rsp}; }
RuntimeAddr TraceeRegisters::thread_pointer() const { return RuntimeAddr{kernel_.fs_base}; }

bool TraceeRegisters::is_64_bit() const {
  constexpr unsigned kCodeSegment64 = 0x33;
  return kernel_.cs == kCodeSegment64;
}

unwind::Registers TraceeRegisters::for_unwinding() const {
  const KernelRegisters& from = kernel_;
  return {{from.rax, from.rdx, from.rcx, from.rbx, from.rsi, from.rdi, from.rbp, from.rsp, from.r8,
           from.r9, from.r10, from.r11, from.r12, from.r13, from.r14, from.r15, from.rip},
          unwind::kAllRegisters};
}

bool TraceeRegisters::is_leaving_syscall() const {
  return syscall().number >= 0 && kernel_.leaving_syscall;
}

FaultSign TraceeRegisters::fault_sign(pid_t tid) const {
  // The processor sets the resume flag at a fault, and at an interrupt within a `rep` instruction.
  constexpr std::uint64_t kResumeFlag = 1 << 16;
  constexpr long kRepPrefix = 0xf3;
  if ((kernel_.eflags & kResumeFlag) == 0) return FaultSign::kNone;
  const long code = ptrace(PTRACE_PEEKTEXT, tid, kernel_.rip, nullptr);
  const long opcode = code >> ((code >> 8 & 0xf0) == 0x40 ? 16 : 8) & 0xff;  // After any REX.
  const bool repeats = (code & 0xff) == kRepPrefix && opcode >= 0xa4 && opcode <= 0xaf;
  return repeats ? FaultSign::kAmbiguous : FaultSign::kCertain;
}

SystemCall TraceeRegisters::syscall() const {
  return {static_cast<long>(kernel_.orig_rax),
          {kernel_.rdi, kernel_.rsi, kernel_.rdx, kernel_.r10, kernel_.r8, kernel_.r9}};
}

/// The result has a register of its own.
bool TraceeRegisters::knows_arguments() const { return is_leaving_syscall(); }

long TraceeRegisters::result() const { return static_cast<long>(kernel_.rax); }

TraceeRegisters TraceeRegisters::returning(long value) const {
  TraceeRegisters changed = *this;
  changed.kernel_.rax = static_cast<std::uint64_t>(value);
  changed.kernel_.orig_rax = ~0ULL;
  return changed;
}

TraceeRegisters TraceeRegisters::cut_again(long code) const {
  TraceeRegisters changed = *this;
  changed.kernel_.rax = static_cast<std::uint64_t>(code);
  return changed;
}

TraceeRegisters TraceeRegisters::making(const SystemCall& next, RuntimeAddr instruction) const {
  TraceeRegisters changed = returning(next.number);
  changed.kernel_.rip = raw(instruction);
  changed.kernel_.rdi = next.args[0];
  changed.kernel_.rsi = next.args[1];
  changed.kernel_.rdx = next.args[2];
  changed.kernel_.r10 = next.args[3];
  changed.kernel_.r8 = next.args[4];
  changed.kernel_.r9 = next.args[5];
  return changed;
}

TraceeRegisters TraceeRegisters::making(const SystemCall& next) const {
  return making(next, RuntimeAddr{kernel_.rip - kSyscallInstruction.size()});
}

}  // namespace hpcsample::tracer
