#include "unwind/arch/x86_64/state.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

namespace hpcsample::unwind {

Value Value::plus(std::int64_t bytes) const {
  constexpr std::int64_t kLimit = (std::int64_t{1} << 30) - 1;  // So that differences fit too.
  const std::int64_t sum = offset + bytes;
  if (!known() || std::abs(sum) > kLimit) return {};
  return {symbol, static_cast<std::int32_t>(sum)};
}

MachineState::MachineState() {
  for (unsigned index = 0; index < kGeneralRegisters; ++index) {
    registers_[index] = Value::initial(index);
  }
}

Value MachineState::read(Value address, std::vector<Value>* loads) const {
  for (const Slot& slot : slots()) {
    if (slot.address == address) return slot.content;
  }
  if (loads == nullptr || !address.known()) return {};
  loads->push_back(address);
  return {static_cast<std::uint32_t>(Value::kFirstLoaded + loads->size() - 1), 0};
}

bool MachineState::worth_keeping(Value address, Value content) const {
  const bool on_stack = address.from(kRsp) || address.symbol == registers_[kRsp].symbol;
  if (!on_stack || !content.known() || slot_count_ == slots_.size()) return false;
  // The old stack pointer matters only where the frame has lost sight of it.
  if (content.from(kRsp)) return !address.from(kRsp);
  if (content.is_initial() && content.offset == 0 &&
      (kCalleeSaved & bit(content.initial_register())) != 0) {
    return true;
  }
  return !address.from(kRsp) && slot_count_ < slots_.size() / 2;
}

void MachineState::write(Value address, std::int64_t size, Value content) {
  if (!address.known()) return;
  const auto overwritten = [&](const Slot& slot) {
    return slot.address.symbol == address.symbol && slot.address.offset + 8 > address.offset &&
           slot.address.offset < address.offset + size;
  };
  slot_count_ =
      std::remove_if(slots_.data(), slots_.data() + slot_count_, overwritten) - slots_.data();
  if (worth_keeping(address, content)) slots_[slot_count_++] = {address, content};
}

void MachineState::push(Value content) {
  registers_[kRsp] = registers_[kRsp].plus(-8);
  write(registers_[kRsp], 8, content);
}

void MachineState::execute(const Instruction& instruction, std::uint32_t place,
                           std::vector<Value>* loads) {
  using enum Instruction::Effect;
  const auto value_of = [&](std::uint8_t index) {
    return index == Instruction::kNoRegister ? Value{} : registers_[index];
  };
  const auto pop = [&](std::uint8_t index) {
    const Value top = read(registers_[kRsp], loads);
    registers_[kRsp] = registers_[kRsp].plus(8);
    if (index != Instruction::kNoRegister) registers_[index] = top;
  };
  const Value operand = value_of(instruction.base).plus(instruction.offset);
  switch (instruction.effect) {
    case kNop:
      break;
    case kCopy:
      registers_[instruction.reg] = operand;
      break;
    case kLoad:
      registers_[instruction.reg] = read(operand, loads);
      break;
    case kStore:
      write(operand, 8, registers_[instruction.reg]);
      break;
    case kPush:
      push(value_of(instruction.reg));
      break;
    case kPop:
      pop(instruction.reg);
      break;
    case kSwap:
      std::swap(registers_[instruction.reg], registers_[instruction.base]);
      break;
    case kLeave:
      registers_[kRsp] = registers_[kRbp];
      pop(kRbp);
      break;
    case kEnter:
      push(registers_[kRbp]);
      registers_[kRbp] = registers_[kRsp];
      registers_[kRsp] = registers_[kRsp].plus(-instruction.offset);
      break;
    case kOther:
      if (instruction.stored_bytes != 0) write(operand, instruction.stored_bytes, {});
      for (RegisterMask rest = instruction.clobbers; rest != 0; rest &= rest - 1) {
        registers_[std::countr_zero(rest)] = {};
      }
      break;
  }
  if (!registers_[kRsp].known()) registers_[kRsp] = {Value::kFirstOpaque + 2 * place, 0};
}

bool MachineState::meet(const MachineState& other, std::uint32_t place) {
  bool changed = false;
  for (unsigned index = 0; index < kGeneralRegisters; ++index) {
    const Value blurred = index == kRsp ? Value{Value::kFirstOpaque + 2 * place + 1, 0} : Value{};
    if (registers_[index] == other[index] || registers_[index] == blurred) continue;
    registers_[index] = blurred;
    changed = true;
  }
  const auto differs = [&](const Slot& slot) {
    return other.read(slot.address, nullptr) != slot.content;
  };
  const std::size_t before = slot_count_;
  slot_count_ = std::remove_if(slots_.data(), slots_.data() + slot_count_, differs) - slots_.data();
  return changed || slot_count_ != before;
}

}  // namespace hpcsample::unwind
