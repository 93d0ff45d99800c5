#include "unwind/arch/aarch64/state.hpp"

#include <algorithm>
#include <bit>

namespace hpcsample::unwind {
namespace {

constexpr std::int64_t kSlotBytes = 8;
constexpr std::size_t kMostSlots = 32;
/// No frame is larger, and sums of such offsets fit a rule's.
constexpr std::int64_t kLargestOffset = 1 << 29;

bool is_small(std::int64_t offset) { return offset > -kLargestOffset && offset < kLargestOffset; }

bool is_worth_a_slot(Value content) {
  return content.from(kSp) ||
         (content.base >= kX19 && content.base <= kX30 && content == Value::initial(content.base));
}

}  // namespace

Value Value::plus(std::int64_t bytes, std::int64_t more_granules) const {
  if (bytes == 0 && more_granules == 0) return *this;
  if (base == kUnknown || is_loaded || !is_small(bytes) || !is_small(offset + bytes) ||
      !is_small(granules + more_granules)) {
    return {};
  }
  return {base, false, static_cast<std::int32_t>(granules + more_granules), offset + bytes};
}

MachineState::MachineState() {
  for (unsigned index = 0; index < kRegisters; ++index) registers_[index] = Value::initial(index);
}

std::optional<Value> MachineState::address_of(Value content) const {
  for (const Slot& slot : slots_) {
    if (slot.content == content) return slot.address;
  }
  return std::nullopt;
}

Value MachineState::result_of(const a64::Instruction& instruction) const {
  using enum a64::Instruction::Effect;
  const Value zero{Value::kConstant};
  const Value source = (*this)[instruction.source];
  switch (instruction.effect) {
    case kAdd:
      return source.plus(instruction.value);
    case kAddGranules:
      return source.plus(0, instruction.value);
    case kAddRegister: {
      const Value second = (*this)[instruction.second];
      if (!second.from(Value::kConstant)) return {};
      return source.plus(instruction.value * second.offset, instruction.value * second.granules);
    }
    case kConstant:
      return zero.plus(instruction.value);
    case kInsert:
      if (source != zero.plus(source.offset) || instruction.second > 16) return {};
      return zero.plus((source.offset & ~(std::int64_t{0xffff} << instruction.second)) |
                       instruction.value << instruction.second);
    default:
      return {};
  }
}

Value MachineState::read(Value address) const {
  for (const Slot& slot : slots_) {
    if (slot.address == address) return slot.content;
  }
  if (!address.is_from_register()) return {};
  address.is_loaded = true;
  return address;
}

void MachineState::write(Value address, std::int64_t bytes, Value content) {
  if (!address.is_from_register()) return;
  std::erase_if(slots_, [&](const Slot& slot) {
    return slot.address.base == address.base && slot.address.granules == address.granules &&
           slot.address.offset + kSlotBytes > address.offset &&
           slot.address.offset < address.offset + bytes;
  });
  if (bytes == kSlotBytes && is_worth_a_slot(content) && slots_.size() < kMostSlots) {
    slots_.push_back({address, content});
  }
}

void MachineState::forget_all(std::uint32_t mask) {
  for (; mask != 0; mask &= mask - 1) forget(std::countr_zero(mask));
}

void MachineState::access_memory(const a64::Instruction& instruction) {
  const a64::Access& access = instruction.access;
  const Value base = (*this)[access.base];
  const bool is_plain = access.index == a64::kNoRegister && !access.is_scalable;
  const Value address = is_plain ? base.plus(access.offset) : Value{};
  const bool is_pair = access.second != a64::kNoRegister;
  const std::int64_t each = is_pair ? access.bytes / 2 : access.bytes;
  if (!access.loads) {
    write(address, each, (*this)[access.first]);
    if (is_pair) write(address.plus(each), each, (*this)[access.second]);
  }
  forget_all(instruction.writes);
  if (access.writeback != 0) registers_[access.base] = base.plus(access.writeback);
  if (!access.loads || each != kSlotBytes) return;
  if (access.first != a64::kNoRegister) registers_[access.first] = read(address);
  if (is_pair) registers_[access.second] = read(address.plus(each));
}

void MachineState::execute(const a64::Instruction& instruction) {
  if (instruction.access.bytes != 0) {
    access_memory(instruction);
  } else {
    const Value result = result_of(instruction);
    forget_all(instruction.writes);
    if (instruction.target != a64::kNoRegister) registers_[instruction.target] = result;
  }
  if (!instruction.changes(kSp)) return;
  // There is no red zone: a signal may overwrite whatever lies below the stack pointer.
  const Value top = registers_[kSp];
  std::erase_if(slots_, [&](const Slot& slot) {
    return top.from(slot.address.base) && slot.address.granules <= top.granules &&
           slot.address.offset < top.offset;
  });
}

bool MachineState::meet(const MachineState& other) {
  bool changed =
      0 < std::erase_if(slots_, [&](const Slot& slot) {
        return std::find(other.slots_.begin(), other.slots_.end(), slot) == other.slots_.end();
      });
  for (unsigned index = 0; index < kRegisters; ++index) {
    if (registers_[index] == other.registers_[index] || registers_[index] == Value{}) continue;
    forget(index);
    changed = true;
  }
  return changed;
}

}  // namespace hpcsample::unwind
