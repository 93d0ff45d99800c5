#pragma once

#include <vector>

#include "tracer/engine/tracing_pool.hpp"
#include "tracer/supervisor/session.hpp"

namespace hpcsample::tracer {

/// Profiles `options.attach` until they end, the duration is over, or a signal says so.
Outcome attach_and_profile(const RunOptions& options, const SessionExtras& extras);

/// Returns the processes that could be seized, and names the others through `notify`. Throws Error
/// if all refuse. A thread's id stands for its process.
std::vector<pid_t> seize_all(TracingPool& pool, const std::vector<pid_t>& ids,
                             const Notify& notify);

}  // namespace hpcsample::tracer
