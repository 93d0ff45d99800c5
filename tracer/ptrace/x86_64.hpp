#pragma once

#include <sys/user.h>

#include <string_view>

#include "tracer/proc/thread_probe.hpp"

namespace hpcsample::tracer {

/// The bytes of the instruction that enters the kernel.
inline constexpr std::string_view kSyscallInstruction = "\x0f\x05";

/// A stopped thread's registers, as far as the tracer has to understand them.
struct TraceeRegisters {
  user_regs_struct user{};

  [[nodiscard]] RuntimeAddr pc() const { return RuntimeAddr{user.rip}; }
  [[nodiscard]] RuntimeAddr sp() const { return RuntimeAddr{user.rsp}; }
  [[nodiscard]] bool is_64_bit() const { return user.cs == 0x33; }

  /// Whether it is on its way out of a system call. `syscall` leaves its return address in rcx,
  /// which tells this from a signal handler's first instruction and from a restart already set up.
  [[nodiscard]] bool is_leaving_syscall() const {
    return call().number >= 0 && user.rcx == user.rip;
  }
  [[nodiscard]] SystemCall call() const {
    return {static_cast<long>(user.orig_rax),
            {user.rdi, user.rsi, user.rdx, user.r10, user.r8, user.r9}};
  }
  [[nodiscard]] long result() const { return static_cast<long>(user.rax); }

  /// The call returns `value`, and neither the kernel nor a later stop reconsiders it.
  [[nodiscard]] TraceeRegisters returning(long value) const {
    TraceeRegisters changed = *this;
    changed.user.rax = static_cast<std::uint64_t>(value);
    changed.user.orig_rax = ~0ULL;
    return changed;
  }

  /// The thread goes on by making `next` through the call instruction at `instruction`.
  [[nodiscard]] TraceeRegisters calling(const SystemCall& next, RuntimeAddr instruction) const {
    TraceeRegisters changed = returning(next.number);
    changed.user.rip = raw(instruction);
    changed.user.rdi = next.args[0];
    changed.user.rsi = next.args[1];
    changed.user.rdx = next.args[2];
    changed.user.r10 = next.args[3];
    changed.user.r8 = next.args[4];
    changed.user.r9 = next.args[5];
    return changed;
  }

  /// The same, through the instruction that it is returning from.
  [[nodiscard]] TraceeRegisters calling(const SystemCall& next) const {
    return calling(next, RuntimeAddr{user.rip - kSyscallInstruction.size()});
  }
};

/// "futex". Empty outside a call.
std::string_view syscall_name(long number);

}  // namespace hpcsample::tracer
