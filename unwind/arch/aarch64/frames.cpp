#include "unwind/arch/frames.hpp"

#include <algorithm>
#include <span>

#include "unwind/arch/aarch64/state.hpp"
#include "unwind/walk.hpp"

namespace hpcsample::unwind {
namespace {

constexpr std::uint64_t kRecordBytes = 16;

/// From the CFA, where `rule` has saved the frame pointer.
std::optional<std::int32_t> frame_record_offset(const Rule& rule) {
  for (const Rule::Save& save : std::span(rule.saves).first(rule.save_count)) {
    if (save.target == kFp && save.base == kCfa && save.load) return save.offset;
  }
  return std::nullopt;
}

/// Where the calls in `function` return to that lead to the function of `leaf`.
std::vector<Cursor> calls_of_leaf(const Cursor& leaf, const CodeRegion& region,
                                  const fnbounds::Function& function) {
  constexpr std::uint64_t kMostBytes = 64 << 10;
  const std::uint64_t size = std::min(raw(function.end) - raw(function.start), kMostBytes);
  const std::string code = region.module->read_code(function.start, size);
  std::vector<Cursor> calls;
  for (std::uint64_t at = 0; at < code.size(); at += a64::kWordBytes) {
    if (a64::decode(a64::word_at(code, at)).flow != fnbounds::FlowKind::kCall) continue;
    Cursor call{.is_return = true, .region = region};
    call.registers.set(kPc, raw(region.bias.to_runtime(function.start)) + at + a64::kWordBytes);
    if (may_have_called(call, leaf, true)) calls.push_back(call);
  }
  return calls;
}

}  // namespace

Rule entry_rule() {
  Rule rule{.kind = Rule::Kind::kStep, .kept = kCalleeSaved, .cfa = {kSp, false, 0}};
  rule.save(kPc, {kX30, false, 0});
  return rule;
}

unsigned default_vector_granules() { return a64::default_vector_granules(); }

void add_go_frame_pointer(Rule& rule) {
  if (rule.save_count == 1 && rule.cfa.offset > 0) rule.save(kFp, {kSp, true, -8});
}

/// Go keeps a frame's record just below its stack pointer.
StepFailure Walk::follow_stack_switch(const Cursor& callee, Cursor& caller) {
  if (!callee.registers.has(kFp)) return WalkEnd::kMissingRegister;
  const std::uint64_t pointer = callee.registers.value[kFp];
  std::uint64_t saved = 0;
  if (!return_slot(callee, pointer + 8, true, caller) || !memory_.read(pointer, saved)) {
    return WalkEnd::kUnreadableStack;
  }
  caller.registers.set(kFp, saved);
  caller.registers.set(kSp, saved + 8);
  return std::nullopt;
}

/// A frame's record may lie anywhere in it. But the caller's rule tells where its own record lies.
void Walk::correct_stack_pointer(Cursor& caller) {
  constexpr std::uint64_t kLargestFrame = 64 << 20;
  const Rule* rule = caller.site.rule;
  if (rule == nullptr || rule->cfa.base != kSp || !caller.registers.has(kFp)) return;
  const auto record = frame_record_offset(*rule);
  if (!record || rule->cfa_granules != 0) return;
  const std::uint64_t sp = caller.registers.value[kFp] - *record - rule->cfa.offset;
  if (sp - caller.registers.sp() < kLargestFrame && sp % kRecordBytes == 0) {
    caller.registers.set(kSp, sp);
  }
}

/// The leaf's caller has left no address on the stack. But the call to that caller has, further up,
/// and so have its earlier calls, just below the stack pointer.
bool Walk::scan_above_leaf(const Cursor& leaf) {
  constexpr std::uint64_t kBelow = 1 << 10;
  constexpr std::uint64_t kAbove = 16 << 10;
  constexpr std::size_t kMostFunctions = 16;
  const Rule& rule = *leaf.site.rule;
  if (rule.cfa.base != kSp || rule.cfa_granules != 0) return false;
  const std::uint64_t sp = leaf.registers.sp() + rule.cfa.offset;
  const std::size_t depth = path_.frames.size();

  const auto climbs_from = [&](Cursor call) {
    call.registers.set(kSp, sp);
    locate(call, Confidence::kGuess);
    Cursor above;
    if (call.site.rule == nullptr || call.site.rule->kind != Rule::Kind::kStep ||
        follow(*call.site.rule, call, above) || above.region.module == nullptr ||
        !may_have_called(above, call, false)) {
      return false;
    }
    if (!result_.awaits_module && climb(call) == WalkEnd::kBase) return true;
    truncate(depth);
    return false;
  };
  std::vector<RuntimeAddr> tried;
  const auto is_caller_named_at = [&](std::uint64_t slot, std::uint64_t word) {
    Cursor found{.is_return = true};
    found.registers.set(kPc, without_signature(word));
    locate(found, Confidence::kGuess);
    Module* module = found.region.module;
    if (module == nullptr || !found.site.plausible) return false;
    LinkAddr inside = found.address().instruction();
    if (slot >= sp) {
      const auto displacement = module->call_before(found.address().pc).displacement;
      if (!displacement) return false;
      inside = LinkAddr{raw(found.address().pc) + *displacement};
    }
    const auto function = module->analysis().functions->find(inside);
    if (!function) return false;
    const RuntimeAddr start = found.region.bias.to_runtime(function->start);
    if (std::find(tried.begin(), tried.end(), start) != tried.end()) return false;
    tried.push_back(start);
    const std::vector<Cursor> calls = calls_of_leaf(leaf, found.region, *function);
    return std::any_of(calls.begin(), calls.end(), climbs_from);
  };
  for (const bool upward : {true, false}) {
    tried.clear();
    std::uint64_t word = 0;
    for (std::uint64_t distance = 0;
         distance < (upward ? kAbove : kBelow) && tried.size() < kMostFunctions; distance += 8) {
      const std::uint64_t slot = upward ? sp + distance : sp - 8 - distance;
      if (!memory_.read(slot, word)) break;
      if (is_caller_named_at(slot, word)) return path_.scanned = true;
    }
  }
  result_.last_sp = leaf.registers.sp();
  return false;
}

}  // namespace hpcsample::unwind
