#pragma once

#include <cstdint>
#include <vector>

#include "fnbounds/base/address.hpp"
#include "fnbounds/base/loop_body.hpp"

namespace hpcsample::fnbounds {

struct FlowGraph;

inline constexpr std::uint32_t kNoLoop = UINT32_MAX;
/// Deeper loops count as part of the one around them.
inline constexpr std::uint32_t kMaxLoopDepth = 64;

struct MachineLoop {
  LinkAddr header{};
  std::uint32_t parent = kNoLoop;  ///< An earlier loop of the function.
  bool approximate = false;        ///< It depends on a jump whose targets were guessed.
  LoopBody body;
  /// Some that leave it, and last one that repeats it. They have its source line.
  std::vector<LinkAddr> branches;

  friend bool operator==(const MachineLoop&, const MachineLoop&) = default;
};

/// Instructions whose innermost loop is the same.
struct LoopSpan {
  LinkAddr start{};
  std::uint32_t size = 0;
  std::uint32_t loop = 0;

  friend bool operator==(const LoopSpan&, const LoopSpan&) = default;
};

struct FunctionLoops {
  std::vector<MachineLoop> loops;
  std::vector<LoopSpan> spans;  ///< Ascending and disjoint.

  /// The index of the innermost one, or kNoLoop.
  [[nodiscard]] std::uint32_t loop_at(LinkAddr address) const;
  friend bool operator==(const FunctionLoops&, const FunctionLoops&) = default;
};

FunctionLoops find_loops(const FlowGraph& graph);

}  // namespace hpcsample::fnbounds
