#pragma once

#include <array>
#include <cstdint>

struct user_regs_struct;

namespace hpcsample::unwind {

/// Numbered as DWARF numbers them. Code outside the x86_ files uses only the names below the enum.
enum Register : std::uint8_t {
  // clang-format off
  kRax, kRdx, kRcx, kRbx, kRsi, kRdi, kRbp, kRsp, kR8, kR9, kR10, kR11, kR12, kR13, kR14, kR15, kRip
  // clang-format on
};

using RegisterMask = std::uint32_t;
constexpr RegisterMask bit(unsigned index) { return RegisterMask{1} << index; }

inline constexpr Register kPc = kRip;
inline constexpr Register kSp = kRsp;
inline constexpr Register kFp = kRbp;
inline constexpr Register kResult = kRax;
inline constexpr unsigned kRegisterCount = 17;
inline constexpr RegisterMask kAllRegisters = bit(kRegisterCount) - 1;
inline constexpr RegisterMask kCalleeSaved =
    bit(kRbx) | bit(kRbp) | bit(kR12) | bit(kR13) | bit(kR14) | bit(kR15);
/// How far below the stack pointer a function may keep data.
inline constexpr std::uint64_t kRedZone = 128;

struct Registers {
  std::array<std::uint64_t, kRegisterCount> value{};
  RegisterMask known = 0;

  static Registers from_kernel(const user_regs_struct& kernel);

  [[nodiscard]] bool has(unsigned index) const { return (known & bit(index)) != 0; }
  void set(unsigned index, std::uint64_t to) {
    value[index] = to;
    known |= bit(index);
  }
  [[nodiscard]] std::uint64_t pc() const { return value[kPc]; }
  [[nodiscard]] std::uint64_t sp() const { return value[kSp]; }
};

}  // namespace hpcsample::unwind
