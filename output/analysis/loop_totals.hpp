#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "output/analysis/totals.hpp"

namespace hpcsample::report {

/// One loop of the source. The compiler may have made several of it: vector, peeled and remainder
/// loops, and one for each place at which it was inlined.
struct LoopTotal {
  std::optional<std::size_t> parent;  ///< The row of the loop around it in the same machine code.
  std::size_t depth = 0;
  NamedLoop main_copy;  ///< The one with the largest value of its own.
  std::size_t copies = 0;
  double vector_share = 0;  ///< The mean over the copies, by their own values.
  /// By metric. `self` is the computing for which this is the innermost loop of the call path, so
  /// it has the calls of functions without loops.
  std::vector<Cost> costs;
};

struct LoopTable {
  /// Each is followed by the loops inside it. Siblings are ranked by `self` with that of those.
  std::vector<LoopTotal> rows;
  std::vector<std::optional<std::size_t>> row_of;  ///< By LoopId.
};

/// `lines` is Dataset::lines, or a tree with its sites.
LoopTable loop_totals(const CallTree& lines, const NameTable& names, std::size_t metric);

/// "heat.cpp:53", or "0x30a8" for a loop without a line.
std::string loop_label(const NamedLoop& loop, const NameTable& names);

}  // namespace hpcsample::report
