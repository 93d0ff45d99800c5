#include "unwind/arch/patterns.hpp"

#include <sys/ucontext.h>

#include "fnbounds/base/bytes.hpp"
#include "unwind/arch/x86_64/pushed_frame.hpp"

namespace hpcsample::unwind {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kSyscall = "\x0f\x05"sv;

constexpr std::int32_t context_offset(int index) {
  return static_cast<std::int32_t>(offsetof(ucontext_t, uc_mcontext.gregs)) + index * 8;
}

std::string_view without_endbr(std::string_view code) {
  return code.starts_with("\xf3\x0f\x1e\xfa"sv) ? code.substr(4) : code;
}

Rule signal_frame_rule() {
  constexpr int kSlots[kRegisterCount] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                          REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                          REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
  Rule rule{.kind = Rule::Kind::kStep, .interrupts = true, .cfa = {kSp, false, 0}};
  for (unsigned index = 0; index < kRegisterCount; ++index) {
    rule.save(index, {kSp, true, context_offset(kSlots[index])});
  }
  return rule;
}

}  // namespace

std::optional<Rule> trampoline_rule(const CodeAround& code, bool is_return) {
  const std::string_view next = without_endbr(code.after());
  // mov $SYS_rt_sigreturn, %rax or %eax; syscall
  for (const std::string_view load : {"\x48\xc7\xc0\x0f\0\0\0"sv, "\xb8\x0f\0\0\0"sv}) {
    if ((next.starts_with(load) && next.substr(load.size()).starts_with(kSyscall)) ||
        (!is_return && code.before().ends_with(load) && next.starts_with(kSyscall))) {
      return signal_frame_rule();
    }
  }
  // glibc's __start_context: mov %rbx, %rsp; mov (%rsp), %rdi
  if (next.starts_with("\x48\x89\xdc\x48\x8b\x3c\x24"sv)) return Rule{.kind = Rule::Kind::kBase};
  // Boost.Context and its many copies plant a return to: xor %rdi, %rdi; call _exit; hlt
  if (is_return && next.starts_with("\x48\x31\xff\xe8"sv) && next.size() > 8 && next[8] == '\xf4') {
    return Rule{.kind = Rule::Kind::kBase};
  }
  return std::nullopt;
}

std::optional<Rule> clone_rule(const CodeAround& code, bool is_return) {
  constexpr std::size_t kReach = 24;
  std::size_t call = code.bytes.rfind("\x0f\x05\x85\xc0"sv, code.at);  // syscall; test %eax, %eax
  if (call == std::string_view::npos) call = code.bytes.rfind("\x0f\x05\x48\x85\xc0"sv, code.at);
  if (call == std::string_view::npos || code.at - call > kReach) return std::nullopt;
  const auto holds = [](std::string_view bytes, std::string_view part) {
    return bytes.find(part) != std::string_view::npos;
  };
  const std::string_view setup = code.bytes.substr(0, call);
  if (!holds(setup, "\xb8\x38\0\0\0"sv) && !holds(setup, "\xb8\xb3\x01\0\0"sv) &&
      !holds(setup, "\x31\xc0\xb0\x38"sv)) {
    return std::nullopt;
  }
  const bool cleared_frame_pointer = holds(code.before().substr(call), "\x31\xed"sv);
  if (cleared_frame_pointer && !code.after().starts_with('\xc3')) {
    return Rule{.kind = Rule::Kind::kBase};
  }
  if (is_return) return std::nullopt;
  Rule rule = pushed_frame(kSp, 8);
  rule.forks_thread = true;
  return rule;
}

bool starts_program(std::string_view code) {
  code = without_endbr(code);
  // xor %ebp, %ebp in either width, or mov %rsp, %rdi
  return code.starts_with("\x31\xed"sv) || code.starts_with("\x48\x31\xed"sv) ||
         code.starts_with("\x48\x89\xe7"sv);
}

Rule frame_pointer_rule(std::optional<std::uint64_t> instructions) {
  const std::uint64_t first = instructions.value_or(0) & 0xff;
  const std::uint64_t three = instructions.value_or(0) & 0xffffff;
  if (first == 0x55 || first == 0xc3 || first == 0xc2) return pushed_frame(kSp, 8);  // push, ret
  if (three == 0xe58948 || three == 0xec8b48) return pushed_frame(kSp, 16);  // mov %rsp, %rbp
  Rule rule = pushed_frame(kFp, 16, 0);
  rule.save(kFp, {kCfa, true, -16});
  return rule;
}

std::vector<std::uint64_t> interrupted_stack_pointers(std::string_view stack) {
  constexpr std::uint64_t kSelectors = 0x002b'0000'0000'0033;  // A 64-bit program's ss and cs.
  constexpr std::size_t kDistance = context_offset(REG_CSGSFS) - context_offset(REG_RSP);
  std::vector<std::uint64_t> found;
  for (std::size_t at = kDistance; at + 8 <= stack.size(); at += 8) {
    if (fnbounds::load<std::uint64_t>(stack, at) != kSelectors) continue;
    found.push_back(fnbounds::load<std::uint64_t>(stack, at - kDistance).value_or(0));
  }
  return found;
}

}  // namespace hpcsample::unwind
