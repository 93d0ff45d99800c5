#include "unwind/walk.hpp"

#include <algorithm>
#include <span>
#include <utility>

namespace hpcsample::unwind {

WalkResult Unwinder::walk(const Registers& registers, Memory& memory, CodeMap& code,
                          const WalkOptions& options, CallPath& path) {
  return Walk(cache_, memory, code, options, path).run(registers);
}

WalkResult Walk::run(const Registers& registers) {
  path_.frames.clear();
  path_.scanned = false;
  lowest_sp_ = result_.last_sp = registers.sp();
  Cursor leaf{.registers = registers};
  locate(leaf, Confidence::kExpected);
  if (options_.leaf_only) {
    append(leaf);
    path_.end = WalkEnd::kNotUnwound;
  } else {
    path_.end = climb(leaf);
  }
  if (path_.end == WalkEnd::kBase) result_.awaits_module = false;
  return result_;
}

inline void Walk::locate(Cursor& frame, Confidence confidence) {
  const std::uint64_t instruction = frame.registers.pc() - (frame.is_return ? 1 : 0);
  if (!frame.region.contains(instruction)) {
    frame.region = code_.find(RuntimeAddr{instruction}, confidence);
    if (frame.region.kind == CodeRegion::Kind::kAwaited) result_.awaits_module = true;
  }
  frame.site = frame.region.module != nullptr
                   ? cache_.find(*frame.region.module, frame.address())
                   : Site{.step_back = frame.is_return,
                          .plausible = frame.region.kind != CodeRegion::Kind::kUnmapped};
}

inline void Walk::append(const Cursor& frame) {
  const std::uint64_t address = raw(frame.address().pc) - frame.site.step_back;
  Frame& added = path_.frames.emplace_back();
  added.module = frame.region.id;
  added.address = LinkAddr{address};
  added.function = LinkAddr{address - frame.site.function_offset};
}

inline StepFailure Walk::arrive(const Cursor& callee, bool interrupted, Cursor& caller) {
  const std::uint64_t sp = caller.registers.sp();
  // Stacks grow down, so a caller lies above, unless it is on a stack that we have not been on.
  // Only an interrupted function can hold its return address in a register and have no frame.
  if (sp <= callee.registers.sp()) [[unlikely]] {
    const bool frameless = !callee.is_return && !interrupted && sp == callee.registers.sp();
    if (!frameless && sp >= lowest_sp_) return WalkEnd::kCorruptStack;
    lowest_sp_ = std::min(lowest_sp_, sp);
  }
  caller.is_return = !interrupted;
  caller.region = callee.region;
  locate(caller, scanning_ ? Confidence::kGuess : Confidence::kExpected);
  // A signal may well have interrupted a jump to nowhere.
  if (caller.site.plausible || interrupted) return std::nullopt;
  const bool unmapped = caller.region.kind == CodeRegion::Kind::kUnmapped;
  return unmapped ? WalkEnd::kUnmappedCode : WalkEnd::kCorruptStack;
}

inline StepFailure Walk::step(const Cursor& callee, Cursor& caller) {
  if (callee.region.module == nullptr) [[unlikely]] {
    if (callee.region.kind == CodeRegion::Kind::kUnmapped) return WalkEnd::kUnmappedCode;
    if (callee.region.kind != CodeRegion::Kind::kGenerated) return WalkEnd::kModuleUnavailable;
    return follow_frame_pointer(callee, caller);
  }
  const Rule& rule = *callee.site.rule;
  // The rule would read whatever an earlier call left on the new stack.
  if (callee.site.switches_stack) return follow_stack_switch(callee, caller);
  if (rule.forks_thread && callee.registers.has(kResult) && callee.registers.value[kResult] == 0) {
    return WalkEnd::kBase;
  }
  StepFailure failure;
  if (rule.kind == Rule::Kind::kGeneral || (options_.libunwind_only && callee.site.from_cfi)) {
    failure = follow_libunwind(callee, caller);
  } else if (rule.kind == Rule::Kind::kStep) [[likely]] {
    failure = apply(rule, callee.registers, memory_, caller.registers);
    if (!failure) failure = arrive(callee, rule.interrupts, caller);
  } else {
    failure = rule.kind == Rule::Kind::kBase ? WalkEnd::kBase : WalkEnd::kNoRule;
  }
  if (!failure || failure == WalkEnd::kBase) return failure;
  return recover(*failure, callee, caller);
}

void Walk::climb_usual_frames(Cursor& frame) {
  Registers& registers = frame.registers;
  const CodeRegion region = frame.region;
  for (std::size_t room = options_.max_depth - path_.frames.size(); room > 1; --room) {
    if (frame.site.saved_bytes == 0) return;
    const Rule& rule = *frame.site.rule;
    const std::uint64_t cfa = registers.value[rule.cfa.base] + rule.cfa.offset;
    const char* top = memory_.window_ending(cfa, frame.site.saved_bytes);
    if (top == nullptr || !registers.has(rule.cfa.base) || cfa <= registers.sp()) return;
    std::uint64_t pc = 0;
    std::memcpy(&pc, top - sizeof pc, sizeof pc);
    if (!region.contains(pc - 1)) return;
    const Site& site = cache_.find(*region.module, {region.bias.to_link(RuntimeAddr{pc}), true});
    if (!site.plausible) return;

    append(frame);
    RegisterMask known = (registers.known & rule.kept) | bit(kSp);
    for (const Rule::Save& save : std::span(rule.saves.data(), rule.save_count)) {
      std::memcpy(&registers.value[save.target], top + save.offset, sizeof pc);
      known |= bit(save.target);
    }
    registers.known = known;
    registers.value[kSp] = cfa;
    frame.is_return = true;
    frame.site = site;
  }
}

WalkEnd Walk::climb(const Cursor& start) {
  Cursor frames[2] = {start, {}};
  Cursor* callee = &frames[0];
  Cursor* caller = &frames[1];
  for (;; std::swap(callee, caller)) {
    if (path_.frames.size() >= options_.max_depth) return WalkEnd::kTooDeep;
    if (!options_.libunwind_only) climb_usual_frames(*callee);
    append(*callee);
    if (const StepFailure end = step(*callee, *caller)) {
      result_.last_sp = callee->registers.sp();
      return *end != WalkEnd::kBase && scan(*callee, *end) ? WalkEnd::kBase : *end;
    }
  }
}

StepFailure Walk::follow(const Rule& rule, const Cursor& callee, Cursor& caller) {
  const StepFailure failure = apply(rule, callee.registers, memory_, caller.registers);
  return failure ? failure : arrive(callee, rule.interrupts, caller);
}

StepFailure Walk::follow_libunwind(const Cursor& callee, Cursor& caller) {
  const bool interrupts = callee.site.rule->interrupts;
  const StepFailure failure = callee.region.module->step_with_libunwind(
      callee.address(), callee.registers, memory_, caller.registers);
  if (failure) return failure;
  if (!interrupts) caller.registers.known &= kCalleeSaved | bit(kSp) | bit(kPc);
  return arrive(callee, interrupts, caller);
}

bool Walk::return_slot(const Cursor& callee, std::uint64_t slot, bool direct_only, Cursor& caller) {
  std::uint64_t word = 0;
  if (!memory_.read(slot, word)) return false;
  caller.registers.known = 0;
  caller.registers.set(kPc, word);
  caller.registers.set(kSp, slot + sizeof word);
  caller.is_return = true;
  caller.region = callee.region;
  locate(caller, Confidence::kGuess);
  return caller.region.module != nullptr && caller.site.plausible &&
         may_have_called(caller, callee, direct_only);
}

}  // namespace hpcsample::unwind
