#pragma once

#include <cstdint>

namespace hpcsample::unwind {

/// Numbered as DWARF numbers them. Code outside this folder uses only the names below the enum.
enum Register : std::uint8_t {
  // clang-format off
  kRax, kRdx, kRcx, kRbx, kRsi, kRdi, kRbp, kRsp, kR8, kR9, kR10, kR11, kR12, kR13, kR14, kR15, kRip
  // clang-format on
};

inline constexpr unsigned kRegisterCount = 17;
/// Has a bit for each register, and one to spare.
using RegisterMask = std::uint32_t;

inline constexpr Register kPc = kRip;
inline constexpr Register kSp = kRsp;
inline constexpr Register kFp = kRbp;
/// Where a system call leaves its result.
inline constexpr Register kResult = kRax;
inline constexpr RegisterMask kCalleeSaved =
    1U << kRbx | 1U << kRbp | 1U << kR12 | 1U << kR13 | 1U << kR14 | 1U << kR15;

/// Whether a call leaves its return address in a register, so that a function may have no frame.
inline constexpr bool kHasLinkRegister = false;
/// Whether the size of a frame can depend on the length of the processor's vectors.
inline constexpr bool kHasScalableFrames = false;
/// What DWARF would call that length.
inline constexpr unsigned kVectorLengthColumn = ~0U;

/// How far below the stack pointer a function may keep data.
inline constexpr std::uint64_t kRedZone = 128;

/// Whether a program can have mapped `address`: it is in neither the first page nor the kernel.
constexpr bool is_user_address(std::uint64_t address) {
  return address >= 4096 && address >> 56 == 0;
}

/// The address in a saved return address, which some processors sign in its upper bits.
constexpr std::uint64_t without_signature(std::uint64_t return_address) { return return_address; }

}  // namespace hpcsample::unwind
