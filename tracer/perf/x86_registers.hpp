#pragma once

#include <asm/perf_regs.h>
#include <sys/user.h>

#include <array>
#include <cstdint>

/// All that the perf events know of x86-64.
namespace hpcsample::tracer {

inline constexpr std::uint64_t kSampledRegisterMask =
    ((1 << (PERF_REG_X86_IP + 1)) - 1) | (0xFF << PERF_REG_X86_R8);

/// In the order of the mask's bits.
using SampledRegisters = std::array<std::uint64_t, 17>;

inline user_regs_struct registers_from(const SampledRegisters& sampled) {
  using User = user_regs_struct;
  constexpr std::array kFields = {&User::rax, &User::rbx, &User::rcx, &User::rdx, &User::rsi,
                                  &User::rdi, &User::rbp, &User::rsp, &User::rip, &User::r8,
                                  &User::r9,  &User::r10, &User::r11, &User::r12, &User::r13,
                                  &User::r14, &User::r15};
  constexpr unsigned kCodeSegment64 = 0x33;
  User registers{};
  registers.cs = kCodeSegment64;
  registers.orig_rax = ~0ULL;  // In no system call.
  for (std::size_t index = 0; index < kFields.size(); ++index)
    registers.*kFields[index] = sampled[index];
  return registers;
}

}  // namespace hpcsample::tracer
