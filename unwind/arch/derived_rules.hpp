#pragma once

// Unwind rules for code without CFI, from simulating its instructions.

#include <algorithm>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "fnbounds/function_table.hpp"
#include "unwind/rule.hpp"

namespace hpcsample::unwind {

/// The rule at every instruction of one function, from following all paths from its entry.
class FunctionRules {
 public:
  static constexpr std::size_t kMaxFunctionBytes = std::size_t{2} << 20;

  /// Which register a rule should rest on where several would do.
  enum class Anchor : std::uint8_t { kFramePointer, kStackPointer };

  FunctionRules(std::string_view code, Anchor anchor, RulePool& pool);

  /// Null where nothing is known. For a return address, `offset` lies inside the call.
  [[nodiscard]] const Rule* at(std::uint64_t offset) const;
  /// Some path returns with the stack as it was at the start, so that really is an entry.
  [[nodiscard]] bool confirmed() const { return confirmed_; }

 private:
  struct Run {
    std::uint32_t offset;
    const Rule* rule;
  };

  std::vector<Run> runs_;
  bool confirmed_ = false;
};

inline const Rule* FunctionRules::at(std::uint64_t offset) const {
  const auto after =
      std::upper_bound(runs_.begin(), runs_.end(), offset,
                       [](std::uint64_t value, const Run& run) { return value < run.offset; });
  if (after == runs_.begin() || std::prev(after)->rule->kind == Rule::Kind::kNone) return nullptr;
  return std::prev(after)->rule;
}

/// Up to `size` bytes of a module's code.
using ReadCode = std::function<std::string(LinkAddr address, std::size_t size)>;

/// The rule at `pc`, from following one path from there to a return. It needs no entry, so it also
/// serves the cold parts of functions and code whose bounds are unknown.
Rule rule_from_exit(LinkAddr pc, bool is_return, const ReadCode& read,
                    const fnbounds::FunctionTable& functions);

/// The rule `offset` bytes into one entry of a PLT, or into its header.
Rule stub_rule(std::string_view stub, std::uint64_t offset, bool is_header);

}  // namespace hpcsample::unwind
