// rule_from_exit: a search for one path to a return.

#include <algorithm>
#include <deque>
#include <unordered_set>

#include "fnbounds/base/bytes.hpp"
#include "unwind/arch/derived_rules.hpp"
#include "unwind/arch/x86_64/pushed_frame.hpp"
#include "unwind/arch/x86_64/state.hpp"

namespace hpcsample::unwind {
namespace {

class ExitSearch {
 public:
  ExitSearch(const ReadCode& read, const fnbounds::FunctionTable& functions)
      : read_(read), functions_(functions) {}

  Rule run(std::uint64_t pc, bool is_return) {
    if (is_return && ends_function(pc)) return {};
    paths_.push_back({pc, MachineState{}});
    while (!paths_.empty() && visited_.size() < kMaxInstructions) {
      const Path path = paths_.front();
      paths_.pop_front();
      if (const Rule rule = follow(path); rule.kind != Rule::Kind::kNone) return rule;
    }
    return tail_call_;
  }

 private:
  static constexpr std::size_t kMaxInstructions = 20'000;

  struct Path {
    std::uint64_t pc;
    MachineState state;
    std::vector<Value> stored;  ///< What lies at these addresses now is not what will be read.
  };

  Instruction decode_at(std::uint64_t pc) {
    constexpr std::size_t kChunk = 1024;
    if (pc < code_start_ || pc - code_start_ + Instruction::kMaxLength > code_.size()) {
      code_start_ = pc;
      code_ = read_(LinkAddr{pc}, kChunk);
    }
    return decode_instruction(fnbounds::slice(code_, pc - code_start_));
  }

  /// A call with nothing after it but padding does not return.
  bool ends_function(std::uint64_t after_call) {
    const auto function = functions_.find(LinkAddr{after_call - 1});
    if (!function) return false;
    for (std::uint64_t pc = after_call; pc < raw(function->end);) {
      const Instruction instruction = decode_at(pc);
      if (instruction.effect != Instruction::Effect::kNop) return false;
      pc += instruction.length;
    }
    return true;
  }

  /// Paths that cross a call wait their turn, since any call may be one that never returns.
  Rule follow(Path path) {
    using enum Instruction::Flow;
    for (bool after_sum = false;
         visited_.size() < kMaxInstructions && visited_.insert(path.pc).second;) {
      const Instruction instruction = decode_at(path.pc);
      if (instruction.effect == Instruction::Effect::kStore &&
          instruction.base != Instruction::kNoRegister &&
          path.state[instruction.base].is_initial()) {
        path.stored.push_back(path.state[instruction.base].plus(instruction.offset));
      }
      path.state.execute(instruction, static_cast<std::uint32_t>(visited_.size()), &loads_);
      path.pc += instruction.length;
      const std::uint64_t target = path.pc + instruction.displacement;
      switch (instruction.flow) {
        case kNext:
          break;
        case kJump:
          path.pc = target;
          break;
        case kBranch:
          // The way out tends to lie further on.
          paths_.push_front({std::min(path.pc, target), path.state, path.stored});
          path.pc = std::max(path.pc, target);
          break;
        case kCall:
          if (!ends_function(path.pc)) paths_.push_back(path);
          return {};
        case kReturn:
          return rule_at_return(path);
        case kIndirectJump:
          if (!after_sum && tail_call_.kind == Rule::Kind::kNone) {
            tail_call_ = rule_at_return(path);
          }
          return {};
        case kTableJump:
        case kStop:
          return {};
      }
      after_sum = instruction.sums;
    }
    return {};
  }

  [[nodiscard]] Value address_of(Value loaded) const {
    return loads_[loaded.symbol - Value::kFirstLoaded];
  }

  /// How a rule gets `value` from the present registers and stack.
  [[nodiscard]] std::optional<Location> locate(Value value, Value cfa) const {
    if (value.is_initial()) return Location{value.initial_register(), false, value.offset};
    if (!value.is_loaded() || value.offset != 0) return std::nullopt;
    const Value address = address_of(value);
    if (address.symbol == cfa.symbol) return Location{kCfa, true, address.offset - cfa.offset};
    if (address.is_initial()) return Location{address.initial_register(), true, address.offset};
    return std::nullopt;
  }

  Rule rule_at_return(const Path& path) {
    const MachineState& state = path.state;
    const Value cfa = state[kRsp].plus(8);
    Rule rule = pushed_frame(kRsp, 8, 0);
    if (cfa.is_initial() && (!cfa.from(kRsp) || cfa.offset >= 8)) {
      rule.cfa = {cfa.initial_register(), false, cfa.offset};
    } else if (cfa.is_loaded() && address_of(cfa).is_initial() &&
               std::find(path.stored.begin(), path.stored.end(), address_of(cfa)) ==
                   path.stored.end()) {
      rule.cfa = {address_of(cfa).initial_register(), true, address_of(cfa).offset};
      rule.cfa_addend = cfa.offset;
    } else {
      return {};
    }
    for (unsigned index = 0; index < MachineState::kGeneralRegisters; ++index) {
      if ((kCalleeSaved & bit(index)) == 0) continue;
      if (state[index] == Value::initial(index)) {
        rule.kept |= bit(index);
      } else if (const auto location = locate(state[index], cfa)) {
        rule.save(index, *location);
      }
    }
    return rule;
  }

  const ReadCode& read_;
  const fnbounds::FunctionTable& functions_;
  std::uint64_t code_start_ = 0;
  std::string code_;
  std::deque<Path> paths_;
  std::unordered_set<std::uint64_t> visited_;
  std::vector<Value> loads_;
  Rule tail_call_;  ///< Second best: an indirect jump may also be a computed goto.
};

}  // namespace

Rule rule_from_exit(LinkAddr pc, bool is_return, const ReadCode& read,
                    const fnbounds::FunctionTable& functions) {
  return ExitSearch(read, functions).run(raw(pc), is_return);
}

}  // namespace hpcsample::unwind
