#pragma once

#include <map>
#include <vector>

#include "output/record/context_tree.hpp"
#include "output/record/measurement.hpp"
#include "output/record/module_table.hpp"

namespace hpcsample::output {

/// The first metric by function, over a whole run, for the summary.
class HotFunctions {
 public:
  /// Each tree once, when it is final.
  void add(const TreeData& tree);
  [[nodiscard]] std::vector<FunctionShare> top(std::size_t count, const ModuleTable& modules,
                                               const std::string& directory) const;

 private:
  std::map<std::pair<ModuleId, LinkAddr>, double> values_;
};

}  // namespace hpcsample::output
