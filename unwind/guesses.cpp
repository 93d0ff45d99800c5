// What a Walk tries where a site's rule is missing or leads nowhere, from the surest to the least.

#include <algorithm>

#include "unwind/arch/frames.hpp"
#include "unwind/walk.hpp"

namespace hpcsample::unwind {
namespace {

constexpr std::uint64_t kWord = sizeof(std::uint64_t);
constexpr std::uint64_t kMaxScanBytes = 32 << 10;
constexpr int kMaxScanCandidates = 16;
constexpr std::uint64_t kMaxFrameBytes = std::uint64_t{1} << 30;

bool returns_through_register(const Rule& rule) {
  return rule.save_count > 0 && rule.saves[0].target == kPc && !rule.saves[0].load;
}

}  // namespace

bool may_have_called(const Cursor& caller, const Cursor& callee, bool direct_only) {
  Module& module = *caller.region.module;
  const LinkAddr return_address = caller.address().pc;
  const fnbounds::CallSite call = module.call_before(return_address);
  if (call.indirect && !direct_only) return true;
  if (!call.displacement) return false;
  const LinkAddr target{raw(return_address) + *call.displacement};
  const auto called = module.analysis().functions->find(target);
  if (callee.region.module == nullptr) return false;
  const auto function =
      callee.region.module->analysis().functions->find(callee.address().instruction());
  if (called && called->origin == fnbounds::Origin::kStub) {
    const std::string_view name = called->name.substr(0, called->name.find('@'));
    return !direct_only || (function && function->name == name);
  }
  if (callee.region.module != &module) return false;
  return function ? function->start == target : !direct_only && !called;
}

StepFailure Walk::recover(WalkEnd failure, const Cursor& callee, Cursor& caller) {
  using enum Module::Derivation;
  Module& module = *callee.region.module;
  if (callee.site.rule->interrupts) return failure;
  // Hand-written CFI is sometimes wrong, and a blocked thread shows no frame pointer.
  const auto from_entry =
      failure == WalkEnd::kMissingRegister ? kFromEntryWithoutFramePointer : kFromEntry;
  for (const Module::Derivation derivation : {from_entry, kFromExit}) {
    const Rule* rule = module.derived_rule(callee.address(), derivation);
    if (rule != nullptr && rule != callee.site.rule && !follow(*rule, callee, caller)) {
      return std::nullopt;
    }
    // Against CFI, only what the function itself did counts.
    if (callee.site.from_cfi) return failure;
  }
  if (failure == WalkEnd::kMissingRegister) return failure;
  const StepFailure last = follow_frame_pointer(callee, caller);
  return !last || failure == WalkEnd::kNoRule ? last : failure;
}

StepFailure Walk::leave_generated_code(const Cursor& callee, Cursor& caller) {
  const std::optional<Rule> rule = code_.generated_rule(callee.address().pc, callee.is_return);
  if (rule) {
    const StepFailure failure = follow(*rule, callee, caller);
    if (!failure || failure == WalkEnd::kMissingRegister) return failure;
  }
  if (const StepFailure failure = follow_frame_pointer(callee, caller)) return failure;
  // Code that keeps no frame pointer leaves its caller's in place.
  if (passes_over_frame(callee, caller)) return WalkEnd::kNoRule;
  return std::nullopt;
}

bool Walk::passes_over_frame(const Cursor& callee, const Cursor& caller) {
  Module* module = caller.region.module;
  const std::uint64_t first = callee.registers.sp();
  const std::uint64_t size = std::min(caller.registers.sp() - first, kMaxScanBytes);
  std::uint64_t word = 0;
  for (std::uint64_t slot = first;
       module != nullptr && slot + kWord - first < size && memory_.read(slot, word);
       slot += kWord) {
    const std::uint64_t pc = without_signature(word);
    if (!caller.region.contains(pc - 1)) continue;
    const CodeAddress address{caller.region.bias.to_link(RuntimeAddr{pc}), true};
    if (!module->call_before(address.pc).indirect) continue;
    const Rule* rule =
        module->derived_rule(address, Module::Derivation::kFromEntryWithoutFramePointer);
    if (rule != nullptr && rule->cfa.base == kSp && !rule->cfa.load &&
        stack_pointer_above(slot) + rule->cfa.offset == caller.registers.sp()) {
      return true;
    }
  }
  return false;
}

StepFailure Walk::follow_frame_pointer(const Cursor& callee, Cursor& caller) {
  std::optional<std::uint64_t> instructions;
  if (std::uint64_t word = 0; !callee.is_return && memory_.read(callee.registers.pc(), word)) {
    instructions = word;
  }
  const Rule rule = frame_pointer_rule(instructions);
  if (rule.cfa.base == kFp) {
    if (!callee.registers.has(kFp)) return WalkEnd::kMissingRegister;
    const std::uint64_t pointer = callee.registers.value[kFp];
    if (pointer % kWord != 0 || pointer - callee.registers.sp() > kMaxFrameBytes) {
      return WalkEnd::kNoRule;
    }
  }
  if (follow(rule, callee, caller)) return WalkEnd::kNoRule;
  if (rule.saves[0].load) correct_stack_pointer(caller);
  return std::nullopt;
}

bool Walk::scan(const Cursor& callee, WalkEnd failure) {
  // Where a rule was known and led nowhere, the stack is damaged: a scan would only hide that.
  const bool lacks_register = failure == WalkEnd::kMissingRegister;
  // Nor does it look past generated code: no call can be checked to lead there or to come from
  // there.
  const auto is_generated = [](const Cursor& frame) {
    return frame.region.kind == CodeRegion::Kind::kGenerated;
  };
  if (scanning_ || callee.site.switches_stack || is_generated(callee) ||
      (lacks_register ? !options_.last_resort : failure != WalkEnd::kNoRule)) {
    return false;
  }
  scanning_ = true;
  if (kHasLinkRegister && lacks_register && returns_through_register(*callee.site.rule)) {
    return scan_above_leaf(callee);
  }
  const std::size_t depth = path_.frames.size();
  const std::uint64_t first = callee.registers.sp();
  int candidates = 0;
  Cursor caller;
  std::uint64_t word = 0;
  for (std::uint64_t slot = first;
       slot - first < kMaxScanBytes && candidates < kMaxScanCandidates && memory_.read(slot, word);
       slot += kWord) {
    if (!return_slot(callee, slot, false, caller)) {
      if (is_generated(caller) && !caller.region.contains(first))
        break;  // A stack may be executable.
      continue;
    }
    ++candidates;
    // The caller's frame pointer was either left alone or saved first.
    for (const bool saved : {false, true}) {
      if (saved ? !memory_.read(slot - kWord, word) : !callee.registers.has(kFp)) continue;
      Cursor trial = caller;
      trial.registers.set(kFp, saved ? word : callee.registers.value[kFp]);
      correct_stack_pointer(trial);
      // A module that is still awaited may hold a nearer candidate.
      if (!result_.awaits_module && climb(trial) == WalkEnd::kBase) return path_.scanned = true;
      truncate(depth);
    }
  }
  result_.last_sp = first;
  return false;
}

}  // namespace hpcsample::unwind
