#include "fnbounds/arch/aarch64/instruction.hpp"

#include <sys/prctl.h>

namespace hpcsample::fnbounds::a64 {
namespace {

using Effect = Instruction::Effect;

/// x0 to x18, and the link register.
constexpr std::uint32_t kChangedByCalls = ((1U << 19) - 1) | 1U << kLinkRegister;

/// Where number 31 means the stack pointer.
std::uint8_t register_or_sp(Word word, int lowest) { return field(word, lowest, 5); }
std::uint8_t register_or_zero(Word word, int lowest) {
  return field(word, lowest, 5) == 31 ? kNoRegister : field(word, lowest, 5);
}
std::uint32_t mask_of(std::uint8_t index) { return index < kNoRegister ? 1U << index : 0; }

Instruction writing(std::uint8_t target, Effect effect = Effect::kOther,
                    std::uint8_t source = kNoRegister, std::int64_t value = 0,
                    std::uint8_t second = kNoRegister) {
  return {.effect = target == kNoRegister ? Effect::kOther : effect,
          .target = target,
          .source = source,
          .second = second,
          .writes = mask_of(target),
          .value = value};
}

Instruction going(FlowKind flow, std::int64_t words) {
  return {.flow = flow,
          .is_direct = true,
          .writes = flow == FlowKind::kCall ? kChangedByCalls : 0,
          .value = words * 4};
}

Instruction decode_control(Word word) {
  using enum FlowKind;
  if (matches(word, 0x7c000000, 0x14000000)) {
    return going(word >> 31 != 0 ? kCall : kJump, signed_field(word, 0, 26));
  }
  if (matches(word, 0xff000000, 0x54000000) || matches(word, 0x7e000000, 0x34000000)) {
    return going(kBranch, signed_field(word, 5, 19));
  }
  if (matches(word, 0x7e000000, 0x36000000)) return going(kBranch, signed_field(word, 5, 14));
  if (matches(word, 0xfe9f0000, 0xd61f0000)) {  // With or without authentication.
    constexpr FlowKind kKinds[] = {kIndirectJump, kCall, FlowKind::kReturn, kTrap};
    const FlowKind flow = kKinds[field(word, 21, 2)];
    const std::uint8_t source = register_or_zero(word, 5);
    return {.flow = flow,
            .source = source == kNoRegister ? kLinkRegister : source,
            .writes = flow == kCall ? kChangedByCalls : 0};
  }
  if (matches(word, 0xffe0001f, kSupervisorCall)) return writing(0);
  if (matches(word, 0xff000000, 0xd4000000)) return {.flow = kTrap};
  if (word == kNop) return {.flow = kPadding};
  if (matches(word, 0xffe00000, 0xd5200000)) return writing(register_or_zero(word, 0));  // mrs
  // Signing a return address leaves it the same address.
  return {.flow = matches(word, 0xff000000, 0xd5000000) ? kPlain : kTrap};
}

Instruction decode_move_wide(Word word) {
  const std::uint8_t target = register_or_zero(word, 0);
  const Word shift = 16 * field(word, 21, 2);
  if (field(word, 29, 2) == 3) {
    return writing(target, Effect::kInsert, target, field(word, 5, 16), shift);
  }
  std::uint64_t value = std::uint64_t{field(word, 5, 16)} << shift;
  if (field(word, 29, 2) == 0) value = word >> 31 != 0 ? ~value : ~value & UINT32_MAX;
  return writing(target, Effect::kConstant, kNoRegister, static_cast<std::int64_t>(value));
}

Instruction decode_with_immediate(Word word) {
  if (matches(word, 0x1f000000, 0x10000000)) {
    const std::int64_t value = signed_field(word, 5, 19) * 4 + field(word, 29, 2);
    return word >> 31 != 0
               ? writing(register_or_zero(word, 0), Effect::kPage, kNoRegister, value * 0x1000)
               : writing(register_or_zero(word, 0), Effect::kAddress, kNoRegister, value);
  }
  if (matches(word, 0x1f800000, 0x11000000)) {
    const std::int64_t value = field(word, 10, 12) << 12 * field(word, 22, 1);
    return writing(field(word, 29, 1) != 0 ? register_or_zero(word, 0) : register_or_sp(word, 0),
                   Effect::kAdd, register_or_sp(word, 5), field(word, 30, 1) != 0 ? -value : value);
  }
  if (matches(word, 0x1f800000, 0x12800000)) return decode_move_wide(word);
  const bool is_logical = matches(word, 0x1f800000, 0x12000000) && field(word, 29, 2) != 3;
  return writing(is_logical ? register_or_sp(word, 0) : register_or_zero(word, 0));
}

Instruction decode_with_registers(Word word) {
  const std::uint8_t target = register_or_zero(word, 0);
  const std::uint8_t second = register_or_zero(word, 16);
  const std::int64_t sign = field(word, 30, 1) != 0 ? -1 : 1;
  if (matches(word, 0xffe0ffe0, 0xaa0003e0)) {  // mov
    return writing(target, second == kNoRegister ? Effect::kConstant : Effect::kAdd, second);
  }
  if (matches(word, 0x1fe08000, 0x0b000000)) {  // The second is shifted left.
    return writing(target, Effect::kAddRegister, register_or_zero(word, 5),
                   sign * (std::int64_t{1} << field(word, 10, 5)), second);
  }
  if (matches(word, 0x1fe00000, 0x0b200000)) {  // It is extended first.
    return writing(field(word, 29, 1) != 0 ? target : register_or_sp(word, 0), Effect::kAddRegister,
                   register_or_sp(word, 5), sign * (1 << field(word, 10, 3)), second);
  }
  const bool only_compares = matches(word, 0x1fe00000, 0x1a400000);
  const bool only_signs = matches(word, 0xffff8000, 0xdac10000);
  return only_compares || only_signs ? Instruction{} : writing(target);
}

Instruction decode_scalable(Word word) {
  if (matches(word, 0xffa0f800, 0x04205000)) {  // addvl, addpl
    return writing(register_or_sp(word, 0), Effect::kAddGranules, register_or_sp(word, 16),
                   signed_field(word, 5, 6) * (field(word, 22, 1) != 0 ? 1 : 8));
  }
  const std::uint8_t target = register_or_zero(word, 0);
  if (matches(word, 0xfffff800, 0x04bf5000)) {  // rdvl
    return writing(target, Effect::kAddGranules, kNoRegister, signed_field(word, 5, 6) * 8);
  }
  if (matches(word, 0xff20fbe0, 0x0420e3e0)) {  // cnt, inc or dec, by the elements of whole vectors
    const std::int64_t value = std::int64_t{field(word, 16, 4) + 1} * (8 >> field(word, 22, 2));
    return writing(target, Effect::kAddGranules, field(word, 20, 1) != 0 ? target : kNoRegister,
                   field(word, 10, 1) != 0 ? -value : value);
  }
  const bool yields_scalar = matches(word, 0xff20e000, 0x0420e000) ||  // Other counts of elements.
                             matches(word, 0xff3fc000, 0x25208000) ||  // cntp
                             matches(word, 0xff38f800, 0x25288800) ||  // incp and its kin
                             matches(word, 0xff2ee000, 0x0520a000);    // lasta and its kin
  return yields_scalar ? writing(target) : Instruction{};
}

Instruction decode_floating_point(Word word) {
  constexpr Word kFromGeneral = 1 << 2 | 1 << 3 | 1 << 7;  // scvtf, ucvtf, fmov
  const bool converts =
      (matches(word, 0x5f20fc00, 0x1e200000) || matches(word, 0x5f200000, 0x1e000000)) &&
      (kFromGeneral >> field(word, 16, 3) & 1) == 0;
  const bool extracts = matches(word, 0xbfe0ec00, 0x0e002c00);  // smov, umov
  return converts || extracts ? writing(register_or_zero(word, 0)) : Instruction{};
}

Instruction decode_memory(Word word) {
  Instruction found{.access = decode_access(word)};
  const Access& access = found.access;
  if (access.loads) found.writes = mask_of(access.first) | mask_of(access.second);
  if (access.writeback != 0 || access.step != kNoRegister) found.writes |= mask_of(access.base);
  // An exclusive store tells its outcome in a register, and so does a compare-and-swap.
  if (matches(word, 0x3f000000, 0x08000000)) found.writes |= mask_of(register_or_zero(word, 16));
  return found;
}

}  // namespace

Instruction decode(Word word) {
  if (matches(word, 0x1c000000, 0x14000000)) return decode_control(word);
  if (matches(word, 0x1c000000, 0x10000000)) return decode_with_immediate(word);
  if (matches(word, 0x0e000000, 0x0a000000)) return decode_with_registers(word);
  if (matches(word, 0x0e000000, 0x0e000000)) return decode_floating_point(word);
  if (matches(word, 0x9e000000, 0x04000000)) return decode_scalable(word);
  if (matches(word, 0x0a000000, 0x08000000) || matches(word, 0x9e000000, 0x84000000)) {
    return decode_memory(word);
  }
  const bool is_matrix = matches(word, 0x9e000000, 0x80000000);
  return {.flow = is_matrix ? FlowKind::kPlain : FlowKind::kTrap};
}

unsigned default_vector_granules() {
  static const int kLength = prctl(PR_SVE_GET_VL);
  return kLength > 0 ? (kLength & PR_SVE_VL_LEN_MASK) / 8 : 2;
}

}  // namespace hpcsample::fnbounds::a64
