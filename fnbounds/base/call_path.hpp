#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "fnbounds/base/address.hpp"

namespace hpcsample {

/// A binary's number within one run, the same in every process that maps it. Counted from 1.
enum class ModuleId : std::uint32_t { kNone = 0 };

enum class FrameKind : std::uint8_t {
  kNative,       ///< Found by the unwinder.
  kInterpreted,  ///< Spliced in by a provider, whose own module gives its addresses their meaning.
};

struct Frame {
  ModuleId module = ModuleId::kNone;  ///< kNone: outside every module; `address` is then absolute.
  FrameKind kind = FrameKind::kNative;
  LinkAddr address{};   ///< An interrupted pc, or a return address less one.
  LinkAddr function{};  ///< Start of the enclosing function; `address` if unknown.

  friend bool operator==(const Frame&, const Frame&) = default;
};

/// Why a walk stopped. Only kBase makes a whole path.
enum class WalkEnd : std::uint8_t {
  kBase,
  kNoRule,
  kUnmappedCode,
  kUnreadableStack,
  kMissingRegister,
  kCorruptStack,
  kTooDeep,
  kModuleUnavailable,
  kNotUnwound,
};

/// Indexed by WalkEnd. These are stored in measurements: add to them, never rename.
inline constexpr std::array<std::string_view, 9> kWalkEndNames = {
    "whole",         "no unwind rule", "unmapped code",      "unreadable stack", "missing register",
    "corrupt stack", "too deep",       "module unavailable", "not unwound"};

/// One thread's stack at one instant: what the unwinder hands to the trees.
struct CallPath {
  std::vector<Frame> frames;  ///< Innermost first.
  WalkEnd end = WalkEnd::kBase;
  bool scanned = false;  ///< Some frame was found by a stack scan.
};

}  // namespace hpcsample
