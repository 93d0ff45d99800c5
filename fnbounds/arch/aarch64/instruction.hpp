#pragma once

#include <cstdint>
#include <string_view>

#include "fnbounds/arch/loop_code.hpp"
#include "fnbounds/base/bytes.hpp"

/// The A64 instruction set. Every instruction is one word with its fields in fixed places, so masks
/// are enough to decode it, SVE included.
namespace hpcsample::fnbounds::a64 {

using Word = std::uint32_t;
inline constexpr std::size_t kWordBytes = sizeof(Word);

inline constexpr Word kNop = 0xd503201f;
inline constexpr Word kReturn = 0xd65f03c0;
inline constexpr Word kSupervisorCall = 0xd4000001;

/// Registers 0 to 30 go by their numbers.
inline constexpr std::uint8_t kLinkRegister = 30;
inline constexpr std::uint8_t kStackPointer = 31;
inline constexpr std::uint8_t kNoRegister = 32;  ///< Also the zero register.

constexpr Word field(Word word, int lowest, int count) {
  return word >> lowest & ((Word{1} << count) - 1);
}
constexpr std::int64_t signed_field(Word word, int lowest, int count) {
  return static_cast<std::int32_t>(word << (32 - lowest - count)) >> (32 - count);
}
constexpr bool matches(Word word, Word mask, Word value) { return (word & mask) == value; }

/// Zero, which is no instruction, outside `code`.
inline Word word_at(std::string_view code, std::uint64_t offset) {
  return load<Word>(code, offset).value_or(0);
}

/// `mov x8, #number`
constexpr Word loading_syscall_number(Word number) { return 0xd2800008 | number << 5; }
constexpr bool is_landing_pad(Word word) { return matches(word, 0xffffff3f, 0xd503241f); }

/// A load or a store.
struct Access {
  std::uint8_t base = kNoRegister;
  std::uint8_t index = kNoRegister;  ///< Added to the address, shifted left by `shift`.
  std::uint8_t shift = 0;
  std::uint8_t step = kNoRegister;   ///< Added to `base` afterwards.
  std::uint8_t first = kNoRegister;  ///< Where general registers are moved.
  std::uint8_t second = kNoRegister;
  bool loads = false;
  bool is_signed = false;
  bool is_vector = false;
  bool is_gather = false;    ///< Or a scatter.
  bool is_scalable = false;  ///< `offset` and `bytes` count SVE vectors.
  std::uint32_t bytes = 0;   ///< Of all registers together. Zero if it is no access.
  std::int32_t offset = 0;
  std::int32_t writeback = 0;  ///< Added to `base`.
  std::uint32_t vectors = 0;   ///< A bit for each floating-point or vector register that is moved.
};

/// What one instruction does to control, to memory and to the general registers.
struct Instruction {
  enum class Effect : std::uint8_t {
    kOther,
    kAdd,          ///< target = source + value
    kAddRegister,  ///< target = source + value * second
    kAddGranules,  ///< target = source + value * the 64-bit granules in an SVE vector
    kConstant,     ///< target = value
    kInsert,       ///< The 16 bits of target from `second` on become value.
    kAddress,      ///< target = pc + value
    kPage,         ///< target = the 4 KB page of pc + value
  };

  FlowKind flow = FlowKind::kPlain;
  bool is_direct = false;  ///< Control goes to pc + value. Otherwise, to the address in `source`.
  Effect effect = Effect::kOther;
  std::uint8_t target = kNoRegister;
  std::uint8_t source = kNoRegister;
  std::uint8_t second = kNoRegister;
  std::uint32_t writes = 0;  ///< A bit for each general register that may change.
  std::int64_t value = 0;
  Access access;

  /// For kAddress, kPage and direct jumps; otherwise 0.
  [[nodiscard]] std::uint64_t address_from(std::uint64_t pc) const {
    if (effect == Effect::kPage) return (pc & ~std::uint64_t{0xfff}) + value;
    return is_direct || effect == Effect::kAddress ? pc + value : 0;
  }
  [[nodiscard]] bool changes(std::uint8_t index) const {
    return index < kNoRegister && (writes >> index & 1) != 0;
  }
};

Instruction decode(Word word);
/// Only the load or store in `word`.
Access decode_access(Word word);

/// Whether `jump` goes to the sum that `before` has formed, as that of a switch does.
inline bool is_table_jump(const Instruction& before, const Instruction& jump) {
  return jump.flow == FlowKind::kIndirectJump && before.target == jump.source &&
         before.effect == Instruction::Effect::kAddRegister;
}

/// The 64-bit granules in an SVE vector of a program that has not asked for another length. Without
/// SVE, those of the shortest.
unsigned default_vector_granules();

}  // namespace hpcsample::fnbounds::a64
