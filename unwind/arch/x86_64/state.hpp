#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "unwind/arch/x86_64/instruction.hpp"

namespace hpcsample::unwind {

/// A number known only as an offset from a symbol.
struct Value {
  static constexpr std::uint32_t kUnknown = 0;
  static constexpr std::uint32_t kFirstLoaded = 1U << 8;   ///< Plus an index into the loads.
  static constexpr std::uint32_t kFirstOpaque = 1U << 24;  ///< A stack pointer after realignment.

  std::uint32_t symbol = kUnknown;
  std::int32_t offset = 0;

  /// What a register held when the simulation began.
  static constexpr Value initial(unsigned index) { return {index + 1, 0}; }

  [[nodiscard]] bool known() const { return symbol != kUnknown; }
  [[nodiscard]] bool is_initial() const { return known() && symbol < kFirstLoaded; }
  [[nodiscard]] bool is_loaded() const { return symbol >= kFirstLoaded && symbol < kFirstOpaque; }
  [[nodiscard]] std::uint8_t initial_register() const { return symbol - 1; }
  [[nodiscard]] bool from(unsigned index) const { return symbol == initial(index).symbol; }
  /// Unknown if the offset would overflow.
  [[nodiscard]] Value plus(std::int64_t bytes) const;

  friend bool operator==(const Value&, const Value&) = default;
};

/// The registers and the few stack slots that matter for unwinding, at one point of a simulation.
class MachineState {
 public:
  static constexpr unsigned kGeneralRegisters = 16;

  struct Slot {
    Value address;
    Value content;
  };

  MachineState();

  /// `place` tells this instruction from every other and is below 2^24. With `loads`, reading
  /// memory that the simulation did not write yields a symbol, and its address is appended there.
  void execute(const Instruction& instruction, std::uint32_t place, std::vector<Value>* loads);
  Value read(Value address, std::vector<Value>* loads) const;

  /// Keeps only what also holds in `other`. Returns whether that changed anything.
  bool meet(const MachineState& other, std::uint32_t place);

  [[nodiscard]] Value operator[](unsigned index) const { return registers_[index]; }
  [[nodiscard]] std::span<const Slot> slots() const { return {slots_.data(), slot_count_}; }

 private:
  void write(Value address, std::int64_t size, Value content);
  [[nodiscard]] bool worth_keeping(Value address, Value content) const;
  void push(Value content);

  std::array<Value, kGeneralRegisters> registers_;
  std::array<Slot, 16> slots_{};
  std::size_t slot_count_ = 0;
};

}  // namespace hpcsample::unwind
