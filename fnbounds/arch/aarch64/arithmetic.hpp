#pragma once

#include "fnbounds/arch/aarch64/instruction.hpp"

namespace hpcsample::fnbounds::a64 {

/// What an instruction does with floating-point, NEON and SVE registers, other than load or store.
struct Arithmetic {
  enum class Kind : std::uint8_t { kNone, kFloating, kInteger };

  Kind kind = Kind::kNone;  ///< Moves, conversions and changes of sign are none.
  std::uint32_t bits = 0;   ///< Of a vector operation; 0 for a scalar one.
  bool divides = false;     ///< Or takes a square root. General registers count here too.
  /// A bit for each register.
  std::uint32_t reads = 0;
  std::uint32_t writes = 0;
  std::uint32_t sums = 0;  ///< Of `reads`: only added to, or compared with for an extreme.
};

Arithmetic decode_arithmetic(Word word);

}  // namespace hpcsample::fnbounds::a64
