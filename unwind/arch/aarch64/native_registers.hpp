#pragma once

#include <cstdint>

namespace hpcsample::unwind {

/// Numbered as DWARF numbers them: x0 to x30, and then these. Code outside this folder uses only
/// the names below the enum.
enum Register : std::uint8_t { kX0 = 0, kX19 = 19, kX29 = 29, kX30, kStack, kProgramCounter };

inline constexpr unsigned kRegisterCount = 33;
/// Has a bit for each register, and one to spare.
using RegisterMask = std::uint64_t;

inline constexpr Register kPc = kProgramCounter;
inline constexpr Register kSp = kStack;
inline constexpr Register kFp = kX29;
/// Where a system call leaves its result.
inline constexpr Register kResult = kX0;
inline constexpr RegisterMask kCalleeSaved = (RegisterMask{1} << kX30) - (RegisterMask{1} << kX19);

/// Whether a call leaves its return address in a register, so that a function may have no frame.
inline constexpr bool kHasLinkRegister = true;
/// Whether the size of a frame can depend on the length of the processor's vectors.
inline constexpr bool kHasScalableFrames = true;
/// What DWARF calls that length, in 64-bit granules.
inline constexpr unsigned kVectorLengthColumn = 46;

/// How far below the stack pointer a function may keep data.
inline constexpr std::uint64_t kRedZone = 0;

/// Whether a program can have mapped `address`: it is in neither the first page nor the kernel.
constexpr bool is_user_address(std::uint64_t address) {
  return address >= 4096 && address >> 52 == 0;
}

/// The address in a saved return address, which some processors sign in its upper bits.
inline std::uint64_t without_signature(std::uint64_t return_address) {
  // Which bits is the same for every process, so our own processor can tell. One that cannot sign
  // takes xpaclri for a hint.
  asm("mov x30, %0; hint #7; mov %0, x30" : "+r"(return_address) : : "x30");
  return return_address;
}

}  // namespace hpcsample::unwind
