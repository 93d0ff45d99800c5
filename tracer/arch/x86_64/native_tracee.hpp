#pragma once

#include <asm/perf_regs.h>
#include <sys/user.h>

#include <cstdint>
#include <string_view>

namespace hpcsample::tracer {

/// What ptrace tells of a stopped thread.
struct KernelRegisters : user_regs_struct {
  bool leaving_syscall = false;  ///< Worked out when they are read.
};

/// What SettledResults keeps.
struct SettledState {};

/// The bytes of the instruction that enters the kernel.
inline constexpr std::string_view kSyscallInstruction = "\x0f\x05";

/// Whether the kernel sets up the restart of a system call before it reports a signal's stop.
inline constexpr bool kRestartPrecedesStop = false;

/// The registers that a perf sample has to carry for a walk.
inline constexpr std::uint64_t kSampledRegisterMask =
    ((1 << (PERF_REG_X86_IP + 1)) - 1) | (0xFF << PERF_REG_X86_R8);

}  // namespace hpcsample::tracer
