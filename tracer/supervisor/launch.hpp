#pragma once

#include "tracer/supervisor/session.hpp"

namespace hpcsample::tracer {

/// Runs `options.command` under the profiler, and returns when it ends, as a shell would.
Outcome launch_and_profile(const RunOptions& options);

}  // namespace hpcsample::tracer
