// rule_from_exit: a search for one path to a return.

#include <algorithm>
#include <deque>
#include <unordered_set>

#include "unwind/arch/aarch64/state.hpp"
#include "unwind/arch/derived_rules.hpp"

namespace hpcsample::unwind {
namespace {

/// How a rule gets `value` from the present registers and stack.
std::optional<Location> locate(Value value, Value cfa) {
  if (value.base >= Value::kConstant) return std::nullopt;
  if (value.is_loaded && value.base == cfa.base && value.granules == cfa.granules) {
    return Location{kCfa, true, static_cast<std::int32_t>(value.offset - cfa.offset)};
  }
  if (value.granules != 0) return std::nullopt;
  return Location{value.base, value.is_loaded, static_cast<std::int32_t>(value.offset)};
}

Rule rule_at_return(const MachineState& state, std::uint8_t link) {
  const Value cfa = state[kSp];
  const auto return_address = locate(state[link], cfa);
  if (!cfa.is_from_register() || (cfa.from(kSp) && cfa.offset < 0) || !return_address) return {};
  Rule rule{.kind = Rule::Kind::kStep,
            .cfa = {cfa.base, false, static_cast<std::int32_t>(cfa.offset)},
            .cfa_granules = cfa.granules};
  rule.save(kPc, *return_address);
  for (unsigned index = kX19; index <= kX29; ++index) {
    if (state[index] == Value::initial(index)) {
      rule.kept |= bit(index);
    } else if (const auto location = locate(state[index], cfa)) {
      rule.save(index, *location);
    }
  }
  return rule;
}

class ExitSearch {
 public:
  ExitSearch(const ReadCode& read, const fnbounds::FunctionTable& functions)
      : read_(read), functions_(functions) {}

  Rule run(std::uint64_t pc, bool is_return) {
    if (is_return && ends_function(pc)) return {};
    paths_.push_back({pc, MachineState{}});
    if (is_return) paths_.back().state.forget(kX30);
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
  };

  a64::Instruction decode_at(std::uint64_t pc) {
    constexpr std::size_t kChunk = 1024;
    if (pc < code_start_ || pc - code_start_ + a64::kWordBytes > code_.size()) {
      code_start_ = pc;
      code_ = read_(LinkAddr{pc}, kChunk);
    }
    return a64::decode(a64::word_at(code_, pc - code_start_));
  }

  /// A call with nothing after it but padding does not return.
  bool ends_function(std::uint64_t after_call) {
    const auto function = functions_.find(LinkAddr{after_call - 1});
    if (!function) return false;
    for (std::uint64_t pc = after_call; pc < raw(function->end); pc += a64::kWordBytes) {
      if (decode_at(pc).flow != fnbounds::FlowKind::kPadding) return false;
    }
    return true;
  }

  /// Paths that cross a call wait their turn, since any call may be one that never returns.
  Rule follow(Path path) {
    using enum fnbounds::FlowKind;
    for (a64::Instruction previous;
         visited_.size() < kMaxInstructions && visited_.insert(path.pc).second;) {
      const a64::Instruction instruction = decode_at(path.pc);
      const std::uint64_t target = instruction.address_from(path.pc);
      path.state.execute(instruction);
      path.pc += a64::kWordBytes;
      switch (instruction.flow) {
        case kPlain:
        case kPadding:
          break;
        case kJump:
          path.pc = target;
          break;
        case kBranch:
          // The way out tends to lie further on.
          paths_.push_front({std::min(path.pc, target), path.state});
          path.pc = std::max(path.pc, target);
          break;
        case kCall:
          if (!ends_function(path.pc)) paths_.push_back(path);
          return {};
        case kReturn:
          return rule_at_return(path.state, instruction.source);
        case kIndirectJump:
          if (!a64::is_table_jump(previous, instruction) && tail_call_.kind == Rule::Kind::kNone) {
            tail_call_ = rule_at_return(path.state, kX30);
          }
          return {};
        case kTrap:
          return {};
      }
      previous = instruction;
    }
    return {};
  }

  const ReadCode& read_;
  const fnbounds::FunctionTable& functions_;
  std::uint64_t code_start_ = 0;
  std::string code_;
  std::deque<Path> paths_;
  std::unordered_set<std::uint64_t> visited_;
  Rule tail_call_;  ///< Second best: an indirect jump may also be a computed goto.
};

}  // namespace

Rule rule_from_exit(LinkAddr pc, bool is_return, const ReadCode& read,
                    const fnbounds::FunctionTable& functions) {
  return ExitSearch(read, functions).run(raw(pc), is_return);
}

}  // namespace hpcsample::unwind
