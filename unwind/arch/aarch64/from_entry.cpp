// FunctionRules: a data-flow analysis over one function.

#include <algorithm>
#include <map>
#include <set>

#include "unwind/arch/aarch64/state.hpp"
#include "unwind/arch/derived_rules.hpp"

namespace hpcsample::unwind {
namespace {

using fnbounds::FlowKind;

/// A register that is a known distance from the entry's stack pointer. The stack pointer comes
/// first, as the only one that a sleeper shows, and then those that a call leaves alone.
std::optional<std::uint8_t> find_anchor(const MachineState& state) {
  for (int index = kSp; index >= 0; --index) {
    if (index != kX30 && state[index].from(kSp)) return index;
  }
  return std::nullopt;
}

/// The stack comes first, since a call changes the link register and a sleeper shows no other.
std::optional<Location> where_kept(const MachineState& state, unsigned index) {
  const Value wanted = Value::initial(index);
  if (const auto address = state.address_of(wanted); address && address->from(kSp)) {
    const auto offset = static_cast<std::int32_t>(address->offset);
    if (address->granules == 0) return Location{kCfa, true, offset};
    // Between SVE vectors, only a register that points among the same ones is a fixed distance
    // away.
    for (const std::uint8_t base : {kSp, kFp}) {
      if (!state[base].from(kSp) || state[base].granules != address->granules) continue;
      return Location{base, true, static_cast<std::int32_t>(offset - state[base].offset)};
    }
  }
  if (state[index] == wanted) return Location{static_cast<std::uint8_t>(index)};
  for (int other = kX30; other >= 0; --other) {
    if (state[other] == wanted) return Location{static_cast<std::uint8_t>(other)};
  }
  return std::nullopt;
}

Rule rule_at_state(const MachineState& state) {
  const auto anchor = find_anchor(state);
  const auto return_address = where_kept(state, kX30);
  if (!anchor || !return_address) return {};
  Rule rule{.kind = Rule::Kind::kStep,
            .cfa = {*anchor, false, static_cast<std::int32_t>(-state[*anchor].offset)},
            .cfa_granules = -state[*anchor].granules};
  rule.save(kPc, *return_address);
  for (std::uint8_t index = kX19; index <= kX29; ++index) {
    const auto location = where_kept(state, index);
    if (location == Location{index}) {
      rule.kept |= bit(index);
    } else if (location) {
      rule.save(index, *location);
    }
  }
  return rule;
}

/// Whether two paths can meet. Their stack pointers may differ where the frame's size varies, and
/// then another register holds the frame.
bool may_share_frame(const MachineState& a, const MachineState& b) {
  if (a.address_of(Value::initial(kX30)) != b.address_of(Value::initial(kX30))) return false;
  if (a[kSp].from(kSp) && b[kSp].from(kSp)) return a[kSp] == b[kSp];
  return true;
}

/// Finds the state at the start of every block. Instructions go by their index.
class DataFlow {
 public:
  explicit DataFlow(std::string_view code)
      : code_(code), is_target_(code.size() / a64::kWordBytes), reached_(is_target_.size()) {
    for (std::size_t i = 0; i < size(); ++i) {
      if (const auto target = target_of(i, at(i))) is_target_[*target] = true;
    }
    if (size() > 0) enter(0, MachineState{});
    settle();
    enter_switch_cases();
  }

  /// Calls `visit(offset, instruction, state before it)` in address order, with null for
  /// unreachable code.
  template <typename Visit>
  void for_each(Visit visit) const {
    MachineState state;
    for (std::size_t i = 0; i < size(); ++i) {
      if (const auto block = blocks_.find(i); block != blocks_.end()) state = block->second;
      const a64::Instruction instruction = at(i);
      visit(static_cast<std::uint32_t>(i * a64::kWordBytes), instruction,
            reached_[i] ? &state : nullptr);
      state.execute(instruction);
    }
  }

 private:
  [[nodiscard]] std::size_t size() const { return reached_.size(); }
  [[nodiscard]] a64::Instruction at(std::size_t i) const {
    return a64::decode(a64::word_at(code_, i * a64::kWordBytes));
  }

  [[nodiscard]] std::optional<std::size_t> target_of(std::size_t i,
                                                     const a64::Instruction& jump) const {
    const std::size_t target = jump.address_from(i * a64::kWordBytes) / a64::kWordBytes;
    if (!jump.is_direct || jump.flow == FlowKind::kCall || target >= size()) return std::nullopt;
    return target;
  }

  void enter(std::size_t i, const MachineState& state) {
    is_target_[i] = true;
    const auto [block, is_new] = blocks_.try_emplace(i, state);
    if (is_new || block->second.meet(state)) pending_.insert(i);
  }

  void run_block(std::size_t i) {
    MachineState state = blocks_.at(i);
    for (bool after_call = false;;) {
      const a64::Instruction instruction = at(i);
      reached_[i] = true;
      state.execute(instruction);
      if (const auto target = target_of(i, instruction)) enter(*target, state);
      // A tail call leaves no frame behind, so an indirect jump that does stays in the function.
      if (instruction.flow == FlowKind::kIndirectJump &&
          (state[kSp] != Value::initial(kSp) || a64::is_table_jump(at(i - 1), instruction))) {
        switches_.insert_or_assign(i, state);
      }
      if (instruction.flow > FlowKind::kBranch || ++i == size()) return;
      after_call = instruction.flow == FlowKind::kCall ||
                   (after_call && instruction.flow == FlowKind::kPadding);
      if (!is_target_[i]) continue;
      if (after_call) return static_cast<void>(doubtful_.insert_or_assign(i, state));
      return enter(i, state);
    }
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
    for (std::size_t i = 0; i < size() && !switches_.empty(); ++i) {
      if (reached_[i] || at(i).flow == FlowKind::kPadding || at(i).flow == FlowKind::kTrap)
        continue;
      auto nearest = switches_.upper_bound(i);
      if (nearest != switches_.begin()) --nearest;
      enter(i, MachineState(nearest->second));
      settle();
    }
  }

  std::string_view code_;
  std::vector<bool> is_target_;
  std::vector<bool> reached_;
  std::map<std::size_t, MachineState> blocks_;
  std::map<std::size_t, MachineState> doubtful_;
  std::map<std::size_t, MachineState> switches_;
  std::set<std::size_t> pending_;
};

}  // namespace

/// A frame pointer says nothing here about the size of a frame, so it is no better an anchor.
FunctionRules::FunctionRules(std::string_view code, Anchor /*anchor*/, RulePool& pool) {
  bool refuted = false;
  DataFlow(code).for_each(
      [&](std::uint32_t offset, const a64::Instruction& instruction, const MachineState* state) {
        Rule rule = state == nullptr ? Rule{} : rule_at_state(*state);
        if (state != nullptr && instruction.flow == FlowKind::kReturn) {
          const Value top = (*state)[kSp];
          const bool returns =
              top == Value::initial(kSp) && (*state)[instruction.source] == Value::initial(kX30);
          confirmed_ = confirmed_ || returns;
          refuted = refuted || (top.from(kSp) && top.offset > 0);
          if (!returns) rule = {};
        }
        if (runs_.empty() || *runs_.back().rule != rule)
          runs_.push_back({offset, pool.intern(rule)});
      });
  // Code that pops more than it pushed was entered with a frame already.
  if (refuted) {
    runs_.clear();
    confirmed_ = false;
  }
}

Rule stub_rule(std::string_view stub, std::uint64_t offset, bool /*is_header*/) {
  MachineState state;
  for (std::uint64_t at = 0; at < std::min(offset, stub.size()); at += a64::kWordBytes) {
    state.execute(a64::decode(a64::word_at(stub, at)));
  }
  return rule_at_state(state);
}

}  // namespace hpcsample::unwind
