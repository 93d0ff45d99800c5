#pragma once

#include <optional>

#include "fnbounds/base/call_path.hpp"
#include "unwind/rule.hpp"

namespace hpcsample::unwind {

class Module;

/// One executable mapping.
struct CodeRegion {
  /// Wide enough to leave no padding, which GCC would skip with slow overlapping copies.
  enum class Kind : std::uint32_t {
    kUnmapped,
    kModule,
    kGenerated,    ///< Made at run time: it has no module, and it may change.
    kAwaited,      ///< Its module is still being analysed.
    kUnavailable,  ///< Its module could not be analysed.
  };

  std::uint64_t start = 0;
  std::uint64_t size = 0;
  LoadBias bias;
  Module* module = nullptr;  ///< Set for kModule.
  ModuleId id = ModuleId::kNone;
  Kind kind = Kind::kUnmapped;

  [[nodiscard]] bool contains(std::uint64_t address) const { return address - start < size; }
  friend bool operator==(const CodeRegion& a, const CodeRegion& b) {
    return a.start == b.start && a.size == b.size && a.bias.bytes == b.bias.bytes &&
           a.module == b.module && a.id == b.id && a.kind == b.kind;
  }
};

class CodeMap {
 public:
  /// A guess is any word from the stack, so a miss must be cheap.
  enum class Confidence : std::uint8_t { kExpected, kGuess };

  virtual ~CodeMap() = default;
  virtual CodeRegion find(RuntimeAddr address, Confidence confidence) = 0;
  /// For an address in a region of kind kGenerated that find() has returned. Of kind kStep.
  virtual std::optional<Rule> generated_rule(LinkAddr /*pc*/, bool /*is_return*/) {
    return std::nullopt;
  }
};

}  // namespace hpcsample::unwind
