#pragma once

#include <sys/types.h>

#include <set>
#include <utility>

#include "output/names/saver.hpp"
#include "output/record/context_tree.hpp"
#include "output/record/module_table.hpp"

namespace hpcsample::output {

/// Chooses the functions whose loops a measurement keeps. For the writer's thread alone.
class SampledFunctions {
 public:
  /// Hands `saver` those that newly have a noticeable share of a tree of `samples` samples.
  void save_loops(const TreeData& tree, std::uint64_t samples, pid_t process,
                  const ModuleTable& modules, NameSaver& saver);

 private:
  std::set<std::pair<ModuleId, LinkAddr>> asked_;
};

}  // namespace hpcsample::output
