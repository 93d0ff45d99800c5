#pragma once

#include <string>
#include <vector>

#include "tracer/stacks/thread_stack.hpp"

namespace hpcsample::mpi {

/// Merged `groups` as one tree that forks where threads part ways, and a line for each place where
/// main threads are. Unless `full`, very long runs of frames lose their middle.
std::string stacks_as_tree(const std::vector<StackGroup>& groups, bool full);

}  // namespace hpcsample::mpi
