#include "unwind/arch/patterns.hpp"

#include <sys/syscall.h>
#include <sys/ucontext.h>

#include <csignal>

#include "unwind/arch/aarch64/state.hpp"
#include "unwind/arch/frames.hpp"

namespace hpcsample::unwind {
namespace {

constexpr a64::Word kClone3Number = 435;

/// In the frame that the kernel builds for a handler. The stack pointer and the pc follow x30, as
/// in DWARF's numbers.
constexpr std::int32_t context_offset(unsigned index) {
  return static_cast<std::int32_t>(sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.regs) +
                                   index * sizeof(std::uint64_t));
}

/// The instruction `count` after the one at the address.
a64::Word word_near(const CodeAround& code, int count) {
  return a64::word_at(code.bytes, code.at + count * a64::kWordBytes);
}

/// A glibc that was built without them has a nop in their place.
bool may_be_landing_pad(a64::Word word) { return word == a64::kNop || a64::is_landing_pad(word); }

Rule signal_frame_rule() {
  Rule rule{.kind = Rule::Kind::kStep, .interrupts = true, .cfa = {kSp, false, 0}};
  for (unsigned index = 0; index < kRegisterCount; ++index) {
    rule.save(index, {kSp, true, context_offset(index)});
  }
  return rule;
}

bool makes_syscall(const CodeAround& code, int count, a64::Word number) {
  return word_near(code, count) == a64::kSupervisorCall &&
         word_near(code, count - 1) == a64::loading_syscall_number(number);
}

bool makes_clone(const CodeAround& code, int count) {
  return makes_syscall(code, count, SYS_clone) || makes_syscall(code, count, kClone3Number);
}

Rule forking_rule() {
  Rule rule = entry_rule();
  rule.forks_thread = true;
  return rule;
}

bool is_bottom_of_fiber(const CodeAround& code) {
  const int first = may_be_landing_pad(word_near(code, 0)) ? 1 : 0;
  const a64::Word second = word_near(code, first + 1);
  // glibc's __startcontext: mov x0, x19; cbz or cbnz x0
  if (word_near(code, first) == 0xaa1303e0 && a64::matches(second, 0xfe00001f, 0xb4000000)) {
    return true;
  }
  // Boost.Context and its many copies plant a return to: mov x0, #0; bl _exit
  return word_near(code, -1) == a64::kReturn && word_near(code, 0) == 0xd2800000 &&
         a64::decode(second).flow == fnbounds::FlowKind::kCall;
}

}  // namespace

std::optional<Rule> trampoline_rule(const CodeAround& code, bool is_return) {
  if (makes_syscall(code, 1, SYS_rt_sigreturn) ||
      (!is_return && makes_syscall(code, 0, SYS_rt_sigreturn))) {
    return signal_frame_rule();
  }
  if (is_return) {
    const bool after_call = a64::decode(word_near(code, -1)).flow == fnbounds::FlowKind::kCall;
    if (!after_call && is_bottom_of_fiber(code)) return Rule{.kind = Rule::Kind::kBase};
    return std::nullopt;
  }
  // At an entry point, glibc's CFI ends the stack only after the landing pad: mov x29, #0; mov x30,
  // #0
  if (word_near(code, 1) == 0xd280001d && word_near(code, 2) == 0xd280001e &&
      starts_program(code.after())) {
    return Rule{.kind = Rule::Kind::kBase};
  }
  // Its __wrap_main shares the CFI of _start: mov x4, #0; bl; bl; a landing pad; b main
  for (const int pad : {0, -1}) {
    const auto flow = [&](int count) { return a64::decode(word_near(code, pad + count)).flow; };
    if (word_near(code, pad - 3) == 0xd2800004 && flow(-2) == fnbounds::FlowKind::kCall &&
        flow(-1) == fnbounds::FlowKind::kCall && flow(1) == fnbounds::FlowKind::kJump &&
        may_be_landing_pad(word_near(code, pad))) {
      return entry_rule();
    }
  }
  // glibc's CFI for `svc; cmp x0, #0; b.eq` in clone holds for the parent only.
  for (const int call : {-1, -2}) {
    if (makes_clone(code, call) && word_near(code, call + 1) == 0xf100001f) return forking_rule();
  }
  return std::nullopt;
}

std::optional<Rule> clone_rule(const CodeAround& code, bool is_return) {
  // musl's new thread calls its function and then ends.
  if (is_return && makes_syscall(code, 1, SYS_exit)) return Rule{.kind = Rule::Kind::kBase};
  if (!is_return && makes_clone(code, -1)) return forking_rule();
  return std::nullopt;
}

bool starts_program(std::string_view code) {
  const a64::Word first = a64::word_at(code, 0);
  const std::size_t at = may_be_landing_pad(first) ? a64::kWordBytes : 0;
  // mov x29, #0, or mov x0, sp
  return a64::word_at(code, at) == 0xd280001d || a64::word_at(code, at) == 0x910003e0;
}

Rule frame_pointer_rule(std::optional<std::uint64_t> instructions) {
  const auto first = static_cast<a64::Word>(instructions.value_or(0));
  // ret, paciasp and its kin, or stp x29, x30, [sp, #-N]!
  if (first == a64::kReturn || a64::matches(first, 0xffffff3f, 0xd503233f) ||
      a64::matches(first, 0xffc07fff, 0xa9807bfd)) {
    return entry_rule();
  }
  // The frame reaches at least this far. Walk::correct_stack_pointer finds out the rest.
  const bool before_setting = first == 0x910003fd;  // mov x29, sp
  Rule rule{.kind = Rule::Kind::kStep, .cfa = {before_setting ? kSp : kFp, false, 16}};
  rule.save(kPc, {kCfa, true, -8});
  rule.save(kFp, {kCfa, true, -16});
  return rule;
}

std::vector<std::uint64_t> interrupted_stack_pointers(std::string_view stack) {
  // The record of the floating-point registers, with its magic number and size, comes first.
  constexpr std::uint64_t kHeader = std::uint64_t{528} << 32 | 0x46508001;
  constexpr std::size_t kDistance = offsetof(mcontext_t, __reserved) - offsetof(mcontext_t, sp);
  std::vector<std::uint64_t> found;
  for (std::size_t at = kDistance; at + 8 <= stack.size(); at += 8) {
    if (fnbounds::load<std::uint64_t>(stack, at) != kHeader) continue;
    found.push_back(fnbounds::load<std::uint64_t>(stack, at - kDistance).value_or(0));
  }
  return found;
}

}  // namespace hpcsample::unwind
