#pragma once

#include "output/format/profile.hpp"
#include "output/record/context_tree.hpp"

namespace hpcsample::output {

/// Adds the tree's slices to a profile that has its nodes and values. They take less room than
/// those do.
void add_tree_slices(const TreeData& tree, Profile& profile);

}  // namespace hpcsample::output
