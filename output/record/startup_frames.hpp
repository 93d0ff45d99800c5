#pragma once

#include <vector>

#include "output/record/context_tree.hpp"
#include "output/record/module_table.hpp"

namespace hpcsample::output {

/// Marks, by node index, the C library's frames above `main` and above a thread's start routine,
/// which hpcrun's trees do not have. A frame that was itself sampled is never among them.
std::vector<bool> find_startup_frames(const TreeData& tree, const ModuleTable& modules);

}  // namespace hpcsample::output
