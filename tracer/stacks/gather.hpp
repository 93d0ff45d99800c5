#pragma once

#include <vector>

#include "tracer/capture/module_library.hpp"
#include "tracer/mpi/host_part.hpp"
#include "tracer/stacks/thread_stack.hpp"

namespace hpcsample::mpi {

/// One look at every thread of `ranks`, or if there are none of `others`, and their descendants.
/// Returns a group a thread. Throws Error if no process can be looked at.
std::vector<StackGroup> look_at(const RankByPid& ranks, const std::vector<pid_t>& others,
                                const tracer::CaptureSettings& settings, const Notify& notify);

}  // namespace hpcsample::mpi
