#pragma once

#include <cstddef>
#include <map>
#include <string>

#include "test/support/child.hpp"

namespace hpcsample::test {

struct Score {
  std::size_t right = 0;
  std::size_t partial = 0;  ///< Marked as partial, and true as far as it goes.
  std::size_t wrong = 0;
  std::map<std::string, std::size_t> misses;  ///< The first few that were not right.

  [[nodiscard]] double share(std::size_t count) const;
  [[nodiscard]] std::string summary() const;
  [[nodiscard]] std::string details() const;
};

struct Verdict {
  Score with_cfi;
  Score libunwind;
  Score cfi_hidden;  ///< From the unwinder and from the search for function bounds alike.
  Score blocked;     ///< With CFI, but given only the pc and the stack pointer.
};

/// Single-steps `command` and compares each walk with a shadow stack of its calls and returns.
/// The command must not take signals, throw or longjmp.
Verdict consult_oracle(const Command& command, std::size_t max_steps);

}  // namespace hpcsample::test
