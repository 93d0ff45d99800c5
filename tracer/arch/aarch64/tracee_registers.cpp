// By the time of a stop, the kernel has forgotten whether the thread was in a system call, and has
// set up any restart. So the instructions around the pc have to tell.

#include "tracer/arch/tracee_registers.hpp"

#include <elf.h>
#include <linux/futex.h>
#include <sys/auxv.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include <algorithm>
#include <cerrno>
#include <ctime>

#include "fnbounds/arch/aarch64/instruction.hpp"
#include "tracer/arch/aarch64/first_argument.hpp"

namespace hpcsample::tracer {
namespace {

namespace a64 = fnbounds::a64;
using CallPlace = KernelRegisters::Place;

constexpr int kNumberRegister = 8;
constexpr std::uint64_t kMostSyscalls = 1024;
/// ERESTARTSYS and ERESTART_RESTARTBLOCK.
constexpr long kRestartCode = -512;
constexpr long kResumeCode = -516;

template <typename Value>
bool read_set(pid_t tid, int set, Value& value) {
  iovec room{&value, sizeof value};
  return ptrace(PTRACE_GETREGSET, tid, set, &room) == 0;
}

std::uint16_t read_vector_granules(pid_t tid) {
  constexpr int kScalableSet = 0x405;  // NT_ARM_SVE
  struct {
    std::uint32_t size, most_size;
    std::uint16_t vector_bytes, most_vector_bytes, flags, unused;
  } header{};
  const bool known = (getauxval(AT_HWCAP) & HWCAP_SVE) != 0 && read_set(tid, kScalableSet, header);
  return known ? header.vector_bytes / 8 : 0;
}

/// Zero if it cannot be read. ptrace cannot, once the process is not dumpable.
a64::Word instruction_at(pid_t tid, std::uint64_t address, const ReadMemory& memory) {
  const std::uint64_t within = address % sizeof(long);
  errno = 0;
  const auto pair =
      static_cast<std::uint64_t>(ptrace(PTRACE_PEEKTEXT, tid, address - within, nullptr));
  if (errno == 0) return static_cast<a64::Word>(pair >> 8 * within);
  a64::Word word = 0;
  if (memory) memory(RuntimeAddr{address}, std::as_writable_bytes(std::span(&word, 1)));
  return word;
}

CallPlace find_place(pid_t tid, const user_regs_struct& registers, const ReadMemory& memory) {
  const std::uint64_t number = static_cast<std::uint32_t>(registers.regs[kNumberRegister]);
  // A handler's return is never cut, and its registers are not those of a call.
  if (number >= kMostSyscalls || number == SYS_rt_sigreturn) return CallPlace::kElsewhere;
  const auto before = [&](int count) {
    return instruction_at(tid, registers.pc - count * a64::kWordBytes, memory);
  };
  if (before(1) != a64::kSupervisorCall) {
    return before(0) == a64::kSupervisorCall ? CallPlace::kOnCall : CallPlace::kElsewhere;
  }
  if (kernel_syscall_number(tid) >= 0) return CallPlace::kInCall;
  // A function may begin just after a call that never returns.
  const a64::Instruction setup = a64::decode(before(2));
  const bool is_other_call = setup.effect == a64::Instruction::Effect::kConstant &&
                             setup.target == kNumberRegister && number != SYS_restart_syscall &&
                             static_cast<std::uint64_t>(setup.value) != number;
  return is_other_call ? CallPlace::kElsewhere : CallPlace::kAfterCall;
}

/// Whether the kernel would go on with restart_syscall, if it has cut `call`.
bool resumes_otherwise(const SystemCall& call) {
  const int operation = static_cast<int>(call.args[1]) & FUTEX_CMD_MASK;
  switch (call.number) {
    case SYS_nanosleep:
    case SYS_restart_syscall:
      return true;
    case SYS_clock_nanosleep:
      return (call.args[1] & TIMER_ABSTIME) == 0;
    case SYS_futex:
      return call.args[3] != 0 && (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET);
    default:
      return false;
  }
}

}  // namespace

std::optional<TraceeRegisters> TraceeRegisters::read(pid_t tid, const ReadMemory& memory) {
  TraceeRegisters registers;
  KernelRegisters& read = registers.kernel_;
  iovec room{static_cast<user_regs_struct*>(&read), sizeof(user_regs_struct)};
  if (ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS, &room) != 0) return std::nullopt;
  read.is_64_bit = room.iov_len == sizeof(user_regs_struct);
  if (!read.is_64_bit) return registers;
  read_set(tid, NT_ARM_TLS, read.thread_pointer);
  read.vector_granules = read_vector_granules(tid);
  read.place = find_place(tid, read, memory);
  if (read.place == CallPlace::kOnCall) read.first_argument = read.regs[0];
  if (read.place == CallPlace::kAfterCall) {
    read.first_argument =
        first_argument_of_last_call(tid, static_cast<int>(read.regs[kNumberRegister]));
  }
  return registers;
}

void TraceeRegisters::write(pid_t tid) const {
  user_regs_struct registers = kernel_;
  iovec value{&registers, sizeof registers};
  ptrace(PTRACE_SETREGSET, tid, NT_PRSTATUS, &value);
  // At the exit of a call, the kernel would still take x0 for a result that may ask for a restart.
  set_kernel_syscall_number(tid, -1);
}

void TraceeRegisters::insist_on(pid_t tid, const SystemCall& syscall) {
  if (kernel_syscall_number(tid) != SYS_restart_syscall) return;
  user_regs_struct registers{};
  if (!read_set(tid, NT_PRSTATUS, registers)) return;
  registers.regs[kNumberRegister] = syscall.number;
  iovec value{&registers, sizeof registers};
  ptrace(PTRACE_SETREGSET, tid, NT_PRSTATUS, &value);
  set_kernel_syscall_number(tid, static_cast<int>(syscall.number));
}

/// In a system call, as /proc shows it: after the instruction, whether or not it is to be made
/// again.
RuntimeAddr TraceeRegisters::pc() const {
  return RuntimeAddr{kernel_.pc + (kernel_.place == CallPlace::kOnCall ? a64::kWordBytes : 0)};
}

RuntimeAddr TraceeRegisters::sp() const { return RuntimeAddr{kernel_.sp}; }
RuntimeAddr TraceeRegisters::thread_pointer() const { return RuntimeAddr{kernel_.thread_pointer}; }
bool TraceeRegisters::is_64_bit() const { return kernel_.is_64_bit; }

unwind::Registers TraceeRegisters::for_unwinding() const {
  unwind::Registers registers{.known = unwind::kAllRegisters,
                              .vector_granules = kernel_.vector_granules};
  std::copy(std::begin(kernel_.regs), std::end(kernel_.regs), registers.value.begin());
  registers.value[unwind::kSp] = kernel_.sp;
  registers.value[unwind::kPc] = kernel_.pc;
  return registers;
}

/// A call that is about to be made for the first time looks like one that was cut. To repair that
/// is just to make it.
bool TraceeRegisters::is_leaving_syscall() const {
  return kernel_.place == CallPlace::kOnCall || kernel_.place == CallPlace::kAfterCall;
}

FaultSign TraceeRegisters::fault_sign(pid_t tid) const {
  // No register tells, but a thread comes back from a fault to the access that caused it.
  const bool accesses = a64::decode_access(instruction_at(tid, kernel_.pc, {})).bytes != 0;
  return accesses ? FaultSign::kAmbiguous : FaultSign::kNone;
}

SystemCall TraceeRegisters::syscall() const {
  if (kernel_.place == CallPlace::kElsewhere) return {};
  const auto& x = kernel_.regs;
  // An argument that is not known must not pass for a descriptor.
  return {static_cast<int>(x[kNumberRegister]),
          {kernel_.first_argument.value_or(UINT64_MAX), x[1], x[2], x[3], x[4], x[5]}};
}

bool TraceeRegisters::knows_arguments() const { return kernel_.first_argument.has_value(); }

long TraceeRegisters::result() const {
  if (kernel_.place != CallPlace::kOnCall) return static_cast<long>(kernel_.regs[0]);
  return resumes_otherwise(syscall()) ? kResumeCode : kRestartCode;
}

TraceeRegisters TraceeRegisters::returning(long value) const {
  TraceeRegisters changed = *this;
  changed.kernel_.pc = raw(pc());
  changed.kernel_.regs[0] = static_cast<std::uint64_t>(value);
  changed.kernel_.place = CallPlace::kAfterCall;
  return changed;
}

TraceeRegisters TraceeRegisters::cut_again(long code) const {
  return code == -EINTR ? returning(code) : making(syscall());
}

TraceeRegisters TraceeRegisters::making(const SystemCall& next, RuntimeAddr instruction) const {
  TraceeRegisters changed = *this;
  KernelRegisters& to = changed.kernel_;
  std::copy(next.args.begin(), next.args.end(), std::begin(to.regs));
  to.regs[kNumberRegister] = next.number;
  to.pc = raw(instruction);
  to.place = CallPlace::kOnCall;
  to.first_argument = next.args[0];
  return changed;
}

TraceeRegisters TraceeRegisters::making(const SystemCall& next) const {
  return making(next, RuntimeAddr{raw(pc()) - a64::kWordBytes});
}

}  // namespace hpcsample::tracer
