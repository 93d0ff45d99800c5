#pragma once

#include <array>
#include <cstdint>

#include "native_registers.hpp"

namespace hpcsample::unwind {

static_assert(kRegisterCount < 8 * sizeof(RegisterMask));
constexpr RegisterMask bit(unsigned index) { return RegisterMask{1} << index; }
inline constexpr RegisterMask kAllRegisters = bit(kRegisterCount) - 1;

/// One frame's registers, by their DWARF numbers.
struct Registers {
  std::array<std::uint64_t, kRegisterCount> value{};
  RegisterMask known = 0;
  /// The length of the thread's scalable vectors in 64-bit granules, if it is known. Only a walk's
  /// first frame has it.
  std::uint16_t vector_granules = 0;

  [[nodiscard]] bool has(unsigned index) const { return (known & bit(index)) != 0; }
  void set(unsigned index, std::uint64_t to) {
    value[index] = to;
    known |= bit(index);
  }
  [[nodiscard]] std::uint64_t pc() const { return value[kPc]; }
  [[nodiscard]] std::uint64_t sp() const { return value[kSp]; }
};

}  // namespace hpcsample::unwind
