#include "unwind/arch/frames.hpp"

#include "unwind/arch/x86_64/pushed_frame.hpp"
#include "unwind/walk.hpp"

namespace hpcsample::unwind {
namespace {

constexpr std::uint64_t kSlotBytes = 8;

/// With its return address; nothing if it varies. `frame` is in a module.
std::optional<std::uint64_t> frame_size(const Cursor& frame) {
  const Rule* rule = frame.site.rule;
  if (rule->cfa.base != kSp) {
    rule = frame.region.module->derived_rule(frame.address(),
                                             Module::Derivation::kFromEntryWithoutFramePointer);
  }
  if (rule == nullptr || rule->cfa.base != kSp || rule->cfa.load) return std::nullopt;
  return rule->cfa.offset;
}

}  // namespace

Rule entry_rule() { return pushed_frame(kSp, 8); }

unsigned default_vector_granules() { return 0; }

/// A call pushes its return address just below the caller's stack pointer, so that is exact.
void Walk::correct_stack_pointer(Cursor& /*caller*/) {}

/// No rule here keeps a return address in a register.
bool Walk::scan_above_leaf(const Cursor& /*leaf*/) { return false; }

void add_go_frame_pointer(Rule& rule) {
  if (rule.save_count == 1 && rule.cfa.offset >= 16) rule.save(kFp, {kCfa, true, -16});
}

StepFailure Walk::follow_stack_switch(const Cursor& callee, Cursor& caller) {
  if (!callee.registers.has(kFp)) return WalkEnd::kMissingRegister;
  const std::uint64_t pointer = callee.registers.value[kFp];
  // The frame pointer is the function's own, with the return address above it, or its caller's,
  // with the return address at the far end of that caller's frame.
  std::uint64_t saved = 0;
  if (return_slot(callee, pointer + kSlotBytes, true, caller) && memory_.read(pointer, saved)) {
    caller.registers.set(kFp, saved);
    return std::nullopt;
  }
  constexpr std::uint64_t kMaxCallerFrame = 2048;
  for (std::uint64_t size = kSlotBytes; size <= kMaxCallerFrame; size += kSlotBytes) {
    if (return_slot(callee, pointer - size, true, caller) &&
        frame_size(caller) == size + kSlotBytes) {
      caller.registers.set(kFp, pointer);
      return std::nullopt;
    }
  }
  // Without a switch, as when a signal handler reads the clock, the frame pointer is near.
  const bool same_stack = pointer - callee.registers.sp() < kMaxCallerFrame;
  const Rule& rule = *callee.site.rule;
  if (same_stack && rule.kind == Rule::Kind::kStep) return follow(rule, callee, caller);
  return WalkEnd::kUnreadableStack;
}

}  // namespace hpcsample::unwind
