#include "unwind/arch/x86_64/instruction.hpp"

#include <Zydis/Zydis.h>

#include <algorithm>
#include <span>

namespace hpcsample::unwind {
namespace {

using Operands = std::span<const ZydisDecodedOperand>;
constexpr std::uint8_t kAbsent = Instruction::kNoRegister;

/// The DWARF number of a whole general register.
std::uint8_t dwarf_number(ZydisRegister whole) {
  constexpr std::uint8_t kNumbers[] = {kRax, kRcx, kRdx, kRbx, kRsp, kRbp, kRsi, kRdi,
                                       kR8,  kR9,  kR10, kR11, kR12, kR13, kR14, kR15};
  const bool general = whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15;
  return general ? kNumbers[whole - ZYDIS_REGISTER_RAX] : kAbsent;
}

std::uint8_t whole_register(const ZydisDecodedOperand& operand) {
  return operand.type == ZYDIS_OPERAND_TYPE_REGISTER ? dwarf_number(operand.reg.value) : kAbsent;
}

/// The register of a plain `offset(%base)` operand.
std::uint8_t memory_base(const ZydisDecodedOperand& operand) {
  const bool plain =
      operand.type == ZYDIS_OPERAND_TYPE_MEMORY && operand.mem.index == ZYDIS_REGISTER_NONE &&
      operand.mem.segment != ZYDIS_REGISTER_FS && operand.mem.segment != ZYDIS_REGISTER_GS;
  return plain ? dwarf_number(operand.mem.base) : kAbsent;
}

void describe_writes(Operands operands, Instruction& out) {
  for (const ZydisDecodedOperand& operand : operands) {
    if ((operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) == 0) continue;
    if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) {
      const std::uint8_t number = dwarf_number(
          ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand.reg.value));
      if (number != kAbsent) out.clobbers |= bit(number);
    } else if (memory_base(operand) != kAbsent) {
      out.base = memory_base(operand);
      out.offset = static_cast<std::int32_t>(operand.mem.disp.value);
      out.stored_bytes = static_cast<std::uint8_t>(std::min(operand.size / 8, 255));
    }
  }
}

/// Recognises the instructions through which stack pointers and saved registers travel.
void describe_effect(ZydisMnemonic mnemonic, const ZydisDecodedOperand& first,
                     const ZydisDecodedOperand& second, Instruction& out) {
  using enum Instruction::Effect;
  const auto become = [&](Instruction::Effect effect, std::uint8_t reg, std::uint8_t base,
                          std::int64_t offset) {
    if (reg == kAbsent || base == kAbsent) return false;
    out.effect = effect;
    out.reg = reg;
    out.base = base;
    out.offset = static_cast<std::int32_t>(offset);
    return true;
  };
  const std::uint8_t reg = whole_register(first);
  const bool constant = second.type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
  switch (mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
      out.effect = kNop;
      break;
    case ZYDIS_MNEMONIC_LEAVE:
      out.effect = kLeave;
      break;
    case ZYDIS_MNEMONIC_ENTER:
      become(kEnter, kRbp, kRsp, first.imm.value.s);
      break;
    case ZYDIS_MNEMONIC_SYSCALL:
      out.clobbers |= bit(kRax);
      break;
    case ZYDIS_MNEMONIC_XCHG:
      become(kSwap, reg, whole_register(second), 0);
      break;
    case ZYDIS_MNEMONIC_PUSH:
    case ZYDIS_MNEMONIC_PUSHFQ:
      out.effect = kPush;
      out.reg = mnemonic == ZYDIS_MNEMONIC_PUSH ? reg : kAbsent;
      break;
    case ZYDIS_MNEMONIC_POP:
    case ZYDIS_MNEMONIC_POPFQ:
      out.effect = kPop;
      out.reg = mnemonic == ZYDIS_MNEMONIC_POP ? reg : kAbsent;
      break;
    case ZYDIS_MNEMONIC_ADD:
      out.sums = !constant || !become(kCopy, reg, reg, second.imm.value.s);
      break;
    case ZYDIS_MNEMONIC_SUB:
      if (constant) become(kCopy, reg, reg, -second.imm.value.s);
      break;
    case ZYDIS_MNEMONIC_LEA:
      out.sums = !become(kCopy, reg, memory_base(second), second.mem.disp.value);
      break;
    case ZYDIS_MNEMONIC_MOV:
      if (become(kCopy, reg, whole_register(second), 0)) break;
      if (memory_base(second) != kAbsent) {
        become(kLoad, reg, memory_base(second), second.mem.disp.value);
      } else if (memory_base(first) != kAbsent) {
        become(kStore, whole_register(second), memory_base(first), first.mem.disp.value);
      }
      break;
    default:
      break;
  }
}

void describe_flow(const ZydisDecodedInstruction& decoded, const ZydisDecodedOperand& first,
                   Instruction& out) {
  using enum Instruction::Flow;
  const bool direct = decoded.raw.imm[0].is_relative != 0;
  if (direct) out.displacement = static_cast<std::int32_t>(decoded.raw.imm[0].value.s);
  const auto only_flow = [&](Instruction::Flow flow) {
    out = {.flow = flow, .length = out.length, .displacement = out.displacement};
  };
  switch (decoded.mnemonic) {
    case ZYDIS_MNEMONIC_RET:
      only_flow(kReturn);
      break;
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_INT3:
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
      only_flow(kStop);
      break;
    case ZYDIS_MNEMONIC_CALL:
      only_flow(kCall);
      out.clobbers = kAllRegisters & ~(kCalleeSaved | bit(kRsp) | bit(kRip));
      break;
    case ZYDIS_MNEMONIC_JMP: {
      const bool indexed =
          first.type == ZYDIS_OPERAND_TYPE_MEMORY && first.mem.index != ZYDIS_REGISTER_NONE;
      const Instruction::Flow indirect = indexed ? kTableJump : kIndirectJump;
      only_flow(direct ? kJump : indirect);
      break;
    }
    default:
      out.flow = direct ? kBranch : kNext;
      break;
  }
}

}  // namespace

Instruction decode_instruction(std::string_view code) {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  ZydisDecodedInstruction decoded;
  ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
  Instruction out;
  if (code.empty() || !ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code.data(), code.size(),
                                                           &decoded, operands))) {
    return out;
  }
  out.length = decoded.length;
  describe_writes({operands, decoded.operand_count}, out);
  describe_effect(decoded.mnemonic, operands[0], operands[1], out);
  describe_flow(decoded, operands[0], out);
  return out;
}

}  // namespace hpcsample::unwind
