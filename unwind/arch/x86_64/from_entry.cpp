// FunctionRules: a data-flow analysis over one function.

#include <algorithm>
#include <map>
#include <set>

#include "unwind/arch/derived_rules.hpp"
#include "unwind/arch/x86_64/pushed_frame.hpp"
#include "unwind/arch/x86_64/state.hpp"

namespace hpcsample::unwind {
namespace {

using Flow = Instruction::Flow;

/// Callee-saved registers first: in any frame but the innermost, the others are lost.
constexpr std::uint8_t kAnchorOrder[] = {kRsp, kRbp, kRbx, kR12, kR13, kR14, kR15, kRax,
                                         kR10, kR11, kRcx, kRdx, kRsi, kRdi, kR8,  kR9};

/// How a rule can compute `value` from a register that differs from it by a constant.
std::optional<Location> from_register(const MachineState& state, Value value) {
  for (const std::uint8_t index : kAnchorOrder) {
    if (state[index].symbol == value.symbol) {
      return Location{index, false, value.offset - state[index].offset};
    }
  }
  return std::nullopt;
}

/// False if the way back to the entry's stack pointer is lost.
bool set_frame_address(const MachineState& state, FunctionRules::Anchor anchor, Rule& rule) {
  const Value cfa = Value::initial(kRsp).plus(8);
  if (anchor == FunctionRules::Anchor::kFramePointer && state[kRbp] == cfa.plus(-16) &&
      state.read(state[kRbp], nullptr) == Value::initial(kRbp)) {
    rule.cfa = {kRbp, false, 16};
    return true;
  }
  const auto direct = from_register(state, cfa);
  if (direct) rule.cfa = *direct;
  if (direct && ((kCalleeSaved | bit(kRsp)) & bit(direct->base)) != 0) return true;
  for (const MachineState::Slot& slot : state.slots()) {
    const auto address =
        slot.content.from(kRsp) ? from_register(state, slot.address) : std::nullopt;
    if (!address) continue;
    rule.cfa = {address->base, true, address->offset};
    rule.cfa_addend = cfa.offset - slot.content.offset;
    return true;
  }
  return direct.has_value();
}

std::optional<Location> where_saved(const MachineState& state, unsigned index) {
  for (const MachineState::Slot& slot : state.slots()) {
    if (slot.content != Value::initial(index)) continue;
    if (slot.address.from(kRsp)) return Location{kCfa, true, slot.address.offset - 8};
    if (const auto address = from_register(state, slot.address)) {
      return Location{address->base, true, address->offset};
    }
  }
  return from_register(state, Value::initial(index));
}

Rule rule_at_state(const MachineState& state, FunctionRules::Anchor anchor) {
  Rule rule = pushed_frame(kRsp, 8, 0);
  if (!set_frame_address(state, anchor, rule)) return {};
  for (unsigned index = 0; index < MachineState::kGeneralRegisters; ++index) {
    if ((kCalleeSaved & bit(index)) == 0) continue;
    if (state[index] == Value::initial(index)) {
      rule.kept |= bit(index);
    } else if (const auto location = where_saved(state, index)) {
      rule.save(index, *location);
    }
  }
  return rule;
}

/// Whether two paths can meet. Their stack pointers may differ where the frame's size varies, and
/// then another register holds the frame.
bool may_share_frame(const MachineState& a, const MachineState& b) {
  if (a[kRsp] == b[kRsp]) return true;
  if (a[kRsp].from(kRsp) && b[kRsp].from(kRsp)) return false;
  return std::any_of(std::begin(kAnchorOrder), std::end(kAnchorOrder), [&](std::uint8_t index) {
    return a[index] == b[index] && a[index].from(kRsp);
  });
}

/// Finds the state at the start of every block.
class DataFlow {
 public:
  struct Step {
    Instruction instruction;
    std::uint32_t offset;
    bool is_target = false;
  };

  explicit DataFlow(std::string_view code) {
    for (std::uint32_t at = 0; at < code.size(); at += steps_.back().instruction.length) {
      steps_.push_back({decode_instruction(code.substr(at)), at});
    }
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      if (const auto target = target_of(i)) steps_[*target].is_target = true;
    }
    reached_.resize(steps_.size());
    if (!steps_.empty()) enter(0, MachineState{});
    settle();
    enter_switch_cases();
  }

  /// Calls `visit(step, state before it)` in address order, with null for unreachable code.
  template <typename Visit>
  void for_each(Visit visit) const {
    MachineState state;
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      if (const auto block = blocks_.find(i); block != blocks_.end()) state = block->second;
      visit(steps_[i], reached_[i] ? &state : nullptr);
      state.execute(steps_[i].instruction, steps_[i].offset, nullptr);
    }
  }

 private:
  [[nodiscard]] std::optional<std::size_t> target_of(std::size_t i) const {
    const Instruction& jump = steps_[i].instruction;
    if (jump.flow != Flow::kBranch && jump.flow != Flow::kJump) return std::nullopt;
    const std::int64_t offset = std::int64_t{steps_[i].offset} + jump.length + jump.displacement;
    const auto found =
        std::lower_bound(steps_.begin(), steps_.end(), offset,
                         [](const Step& step, std::int64_t value) { return step.offset < value; });
    if (found == steps_.end() || found->offset != offset) return std::nullopt;
    return found - steps_.begin();
  }

  void enter(std::size_t i, const MachineState& state) {
    steps_[i].is_target = true;
    const auto [block, is_new] = blocks_.try_emplace(i, state);
    if (is_new || block->second.meet(state, steps_[i].offset)) pending_.insert(i);
  }

  void run_block(std::size_t i) {
    MachineState state = blocks_.at(i);
    for (bool after_call = false;;) {
      const Instruction& instruction = steps_[i].instruction;
      reached_[i] = true;
      state.execute(instruction, steps_[i].offset, nullptr);
      if (const auto target = target_of(i)) enter(*target, state);
      if (is_switch(i, state)) switches_.insert_or_assign(i, state);
      if (instruction.flow > Flow::kBranch || ++i == steps_.size()) return;
      after_call = instruction.flow == Flow::kCall ||
                   (after_call && instruction.effect == Instruction::Effect::kNop);
      if (!steps_[i].is_target) continue;
      if (after_call) return static_cast<void>(doubtful_.insert_or_assign(i, state));
      return enter(i, state);
    }
  }

  /// A tail call leaves no frame behind, so an indirect jump that does stays in the function.
  [[nodiscard]] bool is_switch(std::size_t i, const MachineState& state) const {
    const Flow flow = steps_[i].instruction.flow;
    if (flow != Flow::kIndirectJump) return flow == Flow::kTableJump;
    return state[kRsp] != Value::initial(kRsp) || (i > 0 && steps_[i - 1].instruction.sums);
  }

  void settle() {
    while (!pending_.empty() || !doubtful_.empty()) {
      if (!pending_.empty()) {
        run_block(pending_.extract(pending_.begin()).value());
        continue;
      }
      // A call just before a jump's target may never return. It does not if the stacks disagree.
      const auto edge = doubtful_.extract(doubtful_.begin());
      const auto block = blocks_.find(edge.key());
      if (block == blocks_.end() || may_share_frame(block->second, edge.mapped())) {
        enter(edge.key(), edge.mapped());
      }
    }
  }

  /// Jump tables are not read: code that nothing else reaches belongs to the nearest switch.
  void enter_switch_cases() {
    for (std::size_t i = 0; i < steps_.size() && !switches_.empty(); ++i) {
      if (reached_[i] || steps_[i].instruction.effect == Instruction::Effect::kNop) continue;
      auto nearest = switches_.upper_bound(i);
      if (nearest != switches_.begin()) --nearest;
      enter(i, MachineState(nearest->second));
      settle();
    }
  }

  std::vector<Step> steps_;
  std::vector<bool> reached_;
  std::map<std::size_t, MachineState> blocks_;
  std::map<std::size_t, MachineState> doubtful_;
  std::map<std::size_t, MachineState> switches_;
  std::set<std::size_t> pending_;
};

}  // namespace

FunctionRules::FunctionRules(std::string_view code, Anchor anchor, RulePool& pool) {
  bool refuted = false;
  DataFlow(code).for_each([&](const DataFlow::Step& step, const MachineState* state) {
    Rule rule = state == nullptr ? Rule{} : rule_at_state(*state, anchor);
    if (state != nullptr && step.instruction.flow == Flow::kReturn) {
      const Value top = (*state)[kRsp];
      confirmed_ = confirmed_ || top == Value::initial(kRsp);
      refuted = refuted || (top.from(kRsp) && top.offset > 0);
      if (top != Value::initial(kRsp)) rule = {};
    }
    if (runs_.empty() || *runs_.back().rule != rule)
      runs_.push_back({step.offset, pool.intern(rule)});
  });
  // Code that pops more than it pushed was entered with a frame already.
  if (refuted) {
    runs_.clear();
    confirmed_ = false;
  }
}

Rule stub_rule(std::string_view stub, std::uint64_t offset, bool is_header) {
  std::int32_t pushed = 0;
  std::int32_t still_to_push = 0;
  for (std::uint64_t at = 0; at < stub.size();) {
    const Instruction instruction = decode_instruction(stub.substr(at));
    if (instruction.effect == Instruction::Effect::kPush) ++(at < offset ? pushed : still_to_push);
    at += instruction.length;
  }
  // The resolver is entered with two words above the return address, whoever pushed them.
  if (is_header) pushed = 2 - still_to_push;
  return pushed_frame(kRsp, 8 + 8 * pushed);
}

}  // namespace hpcsample::unwind
