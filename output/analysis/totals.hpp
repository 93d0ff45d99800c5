#pragma once

#include <vector>

#include "output/analysis/call_tree.hpp"

namespace hpcsample::report {

/// A path counts once toward an inclusive value, however often it passes through.
struct Cost {
  double self = 0;
  double inclusive = 0;
};

struct FunctionTotal {
  FunctionId function{};
  std::vector<Cost> costs;  ///< By metric.
  bool always_inlined = true;
  TextId wait = TextId::kEmpty;  ///< The system call in which it was blocked longest.
};

struct LineTotal {
  SourceLine source;
  FunctionId function{};
  std::vector<Cost> costs;  ///< By metric.
};

/// Every function of the tree, sorted by `metric`: exclusive value first, then inclusive.
std::vector<FunctionTotal> function_totals(const CallTree& tree, const NameTable& names,
                                           std::size_t metric);

/// The same for every known source line.
std::vector<LineTotal> line_totals(const CallTree& tree, const NameTable& names,
                                   std::size_t metric);

}  // namespace hpcsample::report
