#pragma once

#include <array>
#include <optional>
#include <vector>

#include "fnbounds/arch/aarch64/instruction.hpp"
#include "unwind/rule.hpp"

namespace hpcsample::unwind {

namespace a64 = fnbounds::a64;

/// What a register holds, in terms of the registers with which a simulation began.
struct Value {
  static constexpr std::uint8_t kConstant = a64::kNoRegister;
  static constexpr std::uint8_t kUnknown = kConstant + 1;

  std::uint8_t base = kUnknown;  ///< A register, or one of the two above.
  bool is_loaded = false;        ///< It is the word that lay at this address.
  std::int32_t granules = 0;     ///< Times those of an SVE vector, added to `offset`.
  std::int64_t offset = 0;

  static Value initial(unsigned index) { return {static_cast<std::uint8_t>(index)}; }
  [[nodiscard]] Value plus(std::int64_t bytes, std::int64_t more_granules = 0) const;
  /// Whether it is a known distance from what that register first held.
  [[nodiscard]] bool from(unsigned index) const { return base == index && !is_loaded; }
  [[nodiscard]] bool is_from_register() const { return base < kConstant && !is_loaded; }

  friend bool operator==(const Value&, const Value&) = default;
};

/// The general registers, and the words on the stack that matter to a walk.
class MachineState {
 public:
  static constexpr unsigned kRegisters = a64::kNoRegister;

  MachineState();

  /// The zero register is a constant.
  [[nodiscard]] Value operator[](unsigned index) const {
    return index < kRegisters ? registers_[index] : Value{Value::kConstant};
  }
  /// Where the stack holds `content`.
  [[nodiscard]] std::optional<Value> address_of(Value content) const;

  void execute(const a64::Instruction& instruction);
  void forget(unsigned index) { registers_[index] = {}; }
  /// Keeps what holds on both paths. True if that is less than before.
  bool meet(const MachineState& other);

 private:
  struct Slot {
    Value address;
    Value content;

    friend bool operator==(const Slot&, const Slot&) = default;
  };

  [[nodiscard]] Value result_of(const a64::Instruction& instruction) const;
  [[nodiscard]] Value read(Value address) const;
  void write(Value address, std::int64_t bytes, Value content);
  void access_memory(const a64::Instruction& instruction);
  void forget_all(std::uint32_t mask);

  std::array<Value, kRegisters> registers_;
  std::vector<Slot> slots_;
};

}  // namespace hpcsample::unwind
