#pragma once

#include <vector>

#include "fnbounds/base/address.hpp"

namespace hpcsample::unwind {

/// The stack memory that belongs to one frame: from its stack pointer, or the red zone below that
/// if it was interrupted, up to its caller's. Empty where that is not known: for the outermost
/// frame of a walk, and for one whose caller may lie on another stack.
struct StackRange {
  RuntimeAddr start{};
  RuntimeAddr end{};

  [[nodiscard]] bool contains(RuntimeAddr address) const {
    return start <= address && address < end;
  }
};

/// One for each frame of a CallPath, in the same order.
using StackRanges = std::vector<StackRange>;

}  // namespace hpcsample::unwind
