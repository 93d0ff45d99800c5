#pragma once

#include <cstdint>
#include <string_view>

#include "unwind/arch/registers.hpp"

namespace hpcsample::unwind {

/// One instruction, reduced to what it does to the general registers, the stack and the pc.
struct Instruction {
  static constexpr std::uint8_t kNoRegister = 0xff;
  static constexpr std::size_t kMaxLength = 15;

  enum class Effect : std::uint8_t {
    kOther,  ///< Overwrites `clobbers`, and `stored_bytes` of memory at `base + offset`.
    kNop,
    kCopy,   ///< reg = base + offset
    kLoad,   ///< reg = [base + offset]
    kStore,  ///< [base + offset] = reg
    kPush,   ///< `reg` may be kNoRegister, here and in kPop.
    kPop,
    kSwap,  ///< Of reg and base.
    kLeave,
    kEnter,  ///< With `offset` bytes of locals.
  };

  enum class Flow : std::uint8_t {
    kNext,
    kCall,
    kBranch,
    kJump,
    kTableJump,     ///< Through an indexed table: a switch.
    kIndirectJump,  ///< Through a register or memory: a tail call, or a switch after a sum.
    kReturn,
    kStop,  ///< Traps, or cannot be decoded.
  };

  Effect effect = Effect::kOther;
  Flow flow = Flow::kStop;
  std::uint8_t length = 1;
  std::uint8_t reg = kNoRegister;
  std::uint8_t base = kNoRegister;
  std::uint8_t stored_bytes = 0;
  bool sums = false;  ///< Adds two registers, as the last step before a switch's jump does.
  std::int32_t offset = 0;
  std::int32_t displacement = 0;  ///< Of a direct branch, from the instruction's end.
  RegisterMask clobbers = 0;
};

Instruction decode_instruction(std::string_view code);

}  // namespace hpcsample::unwind
