#pragma once

#include <cstdint>
#include <vector>

#include "output/analysis/call_tree.hpp"

namespace hpcsample::report {

struct Limits {
  std::size_t depth = SIZE_MAX;
  double least = 0;  ///< In the metric's unit.
};

/// A line of an indented tree.
struct OutlineRow {
  std::uint32_t depth = 0;  ///< Counted from 0.
  SiteId site{};
  double self = 0;
  double inclusive = 0;
  TextId wait = TextId::kEmpty;
  std::uint32_t frames = 1;  ///< More where a function's calls to itself were put on one line.
  bool cut = false;          ///< The depth limit hides something below.
};

/// Callers above their callees, heaviest first.
std::vector<OutlineRow> top_down(const CallTree& tree, const NameTable& names, std::size_t metric,
                                 Limits limits);

/// Functions by exclusive value, each above the callers through which that value came. A row has
/// it in `self`; `inclusive` is the function's whole inclusive value at depth 0, and 0 below.
std::vector<OutlineRow> bottom_up(const CallTree& tree, const NameTable& names, std::size_t metric,
                                  Limits limits);

/// From the root, the heaviest callee each time, for as long as it outweighs its caller's own
/// value.
std::vector<OutlineRow> hot_path(const CallTree& tree, const NameTable& names, std::size_t metric);

}  // namespace hpcsample::report
