#include "unwind/walk.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "unwind/arch/frames.hpp"
#include "unwind/ptrace_unwinder.hpp"

namespace hpcsample::unwind {
namespace {

/// Applies the saves of a usual frame, whose bytes end at `top`, but for the first: the pc's.
inline void restore_saved(const Rule& rule, const char* top, Registers& registers) {
  registers.known = (registers.known & rule.kept) | rule.saved | bit(kSp);
  for (const Rule::Save& save : std::span(rule.saves.data(), rule.save_count).subspan(1)) {
    std::memcpy(&registers.value[save.target], top + save.offset, sizeof(std::uint64_t));
  }
}

/// It cannot be told the length of a vector.
bool suits_libunwind(const Site& site) { return site.from_cfi && site.rule->cfa_granules == 0; }

/// Where the CFI fails it, libunwind takes the link register and leaves the stack pointer alone.
bool is_libunwinds_guess(const Cursor& callee, const Cursor& caller) {
  const Rule& rule = *callee.site.rule;
  return kHasLinkRegister && caller.registers.sp() == callee.registers.sp() &&
         (rule.kind != Rule::Kind::kStep || rule.cfa != Location{kSp, false, 0});
}

/// Whether the stack begins at `sp` as a new program's does: argc, and then argv up to its null.
bool holds_arguments(Memory& memory, std::uint64_t sp) {
  constexpr std::uint64_t kMostArguments = 1 << 20;
  std::uint64_t count = 0;
  std::uint64_t last = 0;
  std::uint64_t end = 0;
  return memory.read(sp, count) && count - 1 < kMostArguments &&
         memory.read(sp + 8 * count, last) && memory.read(sp + 8 * (count + 1), end) && last > sp &&
         end == 0;
}

}  // namespace

WalkResult Unwinder::walk(const Registers& registers, Memory& memory, CodeMap& code,
                          const WalkOptions& options, CallPath& path, WalkExtras extras) {
  return Walk(cache_, memory, code, options, path, extras).run(registers);
}

WalkResult Walk::run(const Registers& registers) {
  truncate(0);
  path_.scanned = false;
  lowest_sp_ = result_.last_sp = registers.sp();
  if constexpr (kHasScalableFrames) {
    vector_granules_ =
        registers.vector_granules != 0 ? registers.vector_granules : default_vector_granules();
  }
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
                   : Site{.steps_back = frame.is_return,
                          .plausible = frame.region.kind != CodeRegion::Kind::kUnmapped};
}

[[gnu::always_inline]] inline void Walk::append_frame(ModuleId module, LinkAddr pc,
                                                      const Site& site) {
  const std::uint64_t address = raw(pc) - (site.steps_back ? 1 : 0);
  Frame& added = path_.frames.emplace_back();
  added.module = module;
  added.address = LinkAddr{address};
  added.function = LinkAddr{address - site.function_offset};
}

inline void Walk::append(const Cursor& frame) {
  if (extras_.ranges != nullptr) append_range(frame);
  append_frame(frame.region.id, frame.address().pc, frame.site);
}

[[gnu::noinline]] void Walk::append_range(const Cursor& frame) {
  StackRanges& ranges = *extras_.ranges;
  const std::uint64_t sp = frame.registers.sp();
  if (!ranges.empty() && frame.is_return && !left_stack_ && sp > raw(ranges.back().start)) {
    ranges.back().end = RuntimeAddr{sp};
  }
  const RuntimeAddr start{sp - (frame.is_return ? 0 : kRedZone)};
  ranges.push_back({start, start});
  left_stack_ = frame.site.switches_stack;
}

void Walk::truncate(std::size_t depth) {
  path_.frames.resize(depth);
  if (extras_.ranges == nullptr) return;
  extras_.ranges->resize(depth);
  if (depth > 0) extras_.ranges->back().end = extras_.ranges->back().start;
  left_stack_ = false;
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
  caller.registers.value[kPc] = without_signature(caller.registers.pc());
  caller.is_return = !interrupted;
  caller.region = callee.region;
  locate(caller, confidence());
  // A signal may well have interrupted a jump to nowhere.
  if (caller.site.plausible || interrupted) return std::nullopt;
  // musl's entry point clears the link register, and then jumps.
  if (kHasLinkRegister && caller.registers.pc() == 0 && holds_arguments(memory_, sp))
    return WalkEnd::kBase;
  const bool unmapped = caller.region.kind == CodeRegion::Kind::kUnmapped;
  return unmapped ? WalkEnd::kUnmappedCode : WalkEnd::kCorruptStack;
}

inline StepFailure Walk::step(const Cursor& callee, Cursor& caller) {
  if (callee.region.module == nullptr) [[unlikely]] {
    if (callee.region.kind == CodeRegion::Kind::kUnmapped) return WalkEnd::kUnmappedCode;
    if (callee.region.kind != CodeRegion::Kind::kGenerated) return WalkEnd::kModuleUnavailable;
    return leave_generated_code(callee, caller);
  }
  const Rule& rule = *callee.site.rule;
  // The rule would read whatever an earlier call left on the new stack.
  if (callee.site.switches_stack) return follow_stack_switch(callee, caller);
  if (rule.forks_thread && callee.registers.has(kResult) && callee.registers.value[kResult] == 0) {
    return WalkEnd::kBase;
  }
  StepFailure failure;
  if (rule.kind == Rule::Kind::kGeneral ||
      (options_.libunwind_only && suits_libunwind(callee.site))) {
    failure = follow_libunwind(callee, caller);
  } else if (rule.kind == Rule::Kind::kStep) [[likely]] {
    failure = apply(rule, callee.registers, memory_, vector_granules_, caller.registers);
    if (!failure) failure = arrive(callee, rule.interrupts, caller);
  } else {
    failure = rule.kind == Rule::Kind::kBase ? WalkEnd::kBase : WalkEnd::kNoRule;
  }
  if (!failure || failure == WalkEnd::kBase) return failure;
  return recover(*failure, callee, caller);
}

[[gnu::noinline]] bool Walk::enter_module(std::uint64_t return_address, CodeRegion& region) {
  const CodeRegion found = code_.find(RuntimeAddr{return_address - 1}, confidence());
  const LinkAddr pc = found.bias.to_link(RuntimeAddr{return_address});
  if (found.module == nullptr || !cache_.find(*found.module, {pc, true}).plausible) return false;
  region = found;
  return true;
}

template <bool WithRanges>
void Walk::climb_usual_frames(Cursor& frame) {
  Registers& registers = frame.registers;
  CodeRegion& region = frame.region;
  // Each frame waits for the one before, so the way from one to the next takes few loads.
  const Site* site = &frame.site;
  std::uint64_t sp = registers.sp();
  for (std::size_t room = options_.max_depth - path_.frames.size();
       room > 1 && site->saved_bytes != 0; --room) {
    std::uint64_t cfa = sp + site->cfa_offset;
    if (site->rests_on_frame_pointer) {
      if (!registers.has(kFp)) return;
      cfa = registers.value[kFp] + site->cfa_offset;
    }
    const char* top = memory_.window_ending(cfa, site->saved_bytes);
    if (top == nullptr || cfa <= sp) return;
    std::uint64_t pc = 0;
    std::memcpy(&pc, top + usual_return_offset(site->saved_bytes), sizeof pc);
    pc = without_signature(pc);
    const ModuleId module = region.id;
    const LinkAddr callee_pc = frame.address().pc;
    if (!region.contains(pc - 1) && !enter_module(pc, region)) return;
    site = &cache_.find(*region.module, {region.bias.to_link(RuntimeAddr{pc}), true});
    if (!site->plausible) return;

    if constexpr (WithRanges) append_range(frame);
    append_frame(module, callee_pc, frame.site);
    restore_saved(*frame.site.rule, top, registers);
    registers.value[kPc] = pc;
    registers.value[kSp] = sp = cfa;
    frame.is_return = true;
    frame.site = *site;
  }
}

[[gnu::noinline]] void Walk::climb_with_ptrace(Cursor& frame) {
  const auto has_plain_cfi = [&] {
    const Site& site = frame.site;
    return suits_libunwind(site) && !site.switches_stack && site.rule->kind != Rule::Kind::kBase &&
           !site.rule->interrupts && !site.rule->forks_thread;
  };
  PtraceUnwinder& ptrace = *extras_.ptrace;
  const std::size_t depth = path_.frames.size();
  if (!has_plain_cfi() || !ptrace.seat(frame.registers, frame.is_return, depth == 0)) return;
  Cursor caller;
  while (path_.frames.size() + 1 < options_.max_depth && has_plain_cfi() &&
         ptrace.find_caller(frame.region, caller.registers) &&
         !is_libunwinds_guess(frame, caller) && !arrive(frame, false, caller)) {
    append(frame);
    ptrace.advance();
    frame = caller;
  }
  if (path_.frames.size() > depth) ptrace.complete(frame.registers);
}

WalkEnd Walk::climb(Cursor& start) {
  Cursor spare;
  Cursor* callee = &start;
  Cursor* caller = &spare;
  for (;; std::swap(callee, caller)) {
    if (path_.frames.size() >= options_.max_depth) return WalkEnd::kTooDeep;
    if (extras_.ptrace != nullptr) [[unlikely]] {
      climb_with_ptrace(*callee);
    } else if (!options_.libunwind_only) {
      extras_.ranges == nullptr ? climb_usual_frames<false>(*callee)
                                : climb_usual_frames<true>(*callee);
    }
    append(*callee);
    if (const StepFailure end = step(*callee, *caller)) {
      result_.last_sp = callee->registers.sp();
      return *end != WalkEnd::kBase && scan(*callee, *end) ? WalkEnd::kBase : *end;
    }
  }
}

StepFailure Walk::follow(const Rule& rule, const Cursor& callee, Cursor& caller) {
  const StepFailure failure =
      apply(rule, callee.registers, memory_, vector_granules_, caller.registers);
  return failure ? failure : arrive(callee, rule.interrupts, caller);
}

StepFailure Walk::follow_libunwind(const Cursor& callee, Cursor& caller) {
  const bool interrupts = callee.site.rule->interrupts;
  const StepFailure failure = callee.region.module->step_with_libunwind(
      callee.address(), callee.registers, memory_, caller.registers);
  if (failure) return failure;
  if (is_libunwinds_guess(callee, caller)) return WalkEnd::kNoRule;
  if (!interrupts) caller.registers.known &= kCalleeSaved | bit(kSp) | bit(kPc);
  return arrive(callee, interrupts, caller);
}

bool Walk::return_slot(const Cursor& callee, std::uint64_t slot, bool direct_only, Cursor& caller) {
  std::uint64_t word = 0;
  if (!memory_.read(slot, word)) return false;
  caller.registers.known = 0;
  caller.registers.set(kPc, without_signature(word));
  caller.registers.set(kSp, stack_pointer_above(slot));
  caller.is_return = true;
  caller.region = callee.region;
  locate(caller, Confidence::kGuess);
  return caller.region.module != nullptr && caller.site.plausible &&
         may_have_called(caller, callee, direct_only);
}

}  // namespace hpcsample::unwind
