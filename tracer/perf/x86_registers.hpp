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
  using Registers = user_regs_struct;
  constexpr std::array kFields = {
      &Registers::rax, &Registers::rbx, &Registers::rcx, &Registers::rdx, &Registers::rsi,
      &Registers::rdi, &Registers::rbp, &Registers::rsp, &Registers::rip, &Registers::r8,
      &Registers::r9,  &Registers::r10, &Registers::r11, &Registers::r12, &Registers::r13,
      &Registers::r14, &Registers::r15};
  constexpr unsigned kCodeSegment64 = 0x33;
  Registers registers{};
  registers.cs = kCodeSegment64;
  registers.orig_rax = ~0ULL;  // In no system call.
  for (std::size_t index = 0; index < kFields.size(); ++index)
    registers.*kFields[index] = sampled[index];
  return registers;
}

}  // namespace hpcsample::tracer
