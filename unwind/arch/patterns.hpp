#pragma once

// Short, fixed runs of instructions that tell what tables do not.

#include <optional>
#include <string_view>
#include <vector>

#include "unwind/rule.hpp"

namespace hpcsample::unwind {

/// The code on both sides of one address.
struct CodeAround {
  static constexpr std::uint64_t kBefore = 96;
  static constexpr std::uint64_t kAfter = 16;

  std::string_view bytes;
  std::size_t at;  ///< Where in `bytes` the address is.

  [[nodiscard]] std::string_view before() const { return bytes.substr(0, at); }
  [[nodiscard]] std::string_view after() const { return bytes.substr(at); }
};

/// The rule for a signal trampoline or the bottom of a fiber's stack: places that a function
/// returns to although no call was made there.
std::optional<Rule> trampoline_rule(const CodeAround& code, bool is_return);

/// The rule for the instructions after a clone system call, which the C libraries leave without CFI
/// because two threads run them.
std::optional<Rule> clone_rule(const CodeAround& code, bool is_return);

/// Whether `code` begins as a program's or a dynamic loader's entry point does.
bool starts_program(std::string_view code);

/// The rule for a frame-pointer function, given the next `instructions` if it was interrupted.
Rule frame_pointer_rule(std::optional<std::uint64_t> instructions);

/// The stack pointers saved in anything on `stack` that looks like a signal frame.
std::vector<std::uint64_t> interrupted_stack_pointers(std::string_view stack);

}  // namespace hpcsample::unwind
