#pragma once

#include <array>

#include "fnbounds/arch/aarch64/instruction.hpp"

namespace hpcsample::fnbounds::a64 {

/// Follows the addresses that code puts together from a page and an offset, in order of address.
class AddressTracker {
 public:
  /// Returns the whole address that the instruction forms or accesses; otherwise 0.
  std::uint64_t pass(const Instruction& instruction, std::uint64_t pc) {
    using Effect = Instruction::Effect;
    const Access& access = instruction.access;
    std::uint64_t address = instruction.effect != Effect::kOther ? instruction.address_from(pc) : 0;
    if (instruction.effect == Effect::kAdd && held(instruction.source) != 0) {
      address = held(instruction.source) + instruction.value;
    } else if (held(access.base) != 0) {
      address = held(access.base) + access.offset;
    }
    for (std::uint8_t index = 0; index < kNoRegister; ++index) {
      if (instruction.changes(index)) held_[index] = index == instruction.target ? address : 0;
    }
    return instruction.effect == Effect::kPage ? 0 : address;
  }

  /// 0 if the register holds no known address.
  [[nodiscard]] std::uint64_t held(std::uint8_t index) const { return held_[index]; }

 private:
  std::array<std::uint64_t, kNoRegister + 1> held_{};
};

}  // namespace hpcsample::fnbounds::a64
