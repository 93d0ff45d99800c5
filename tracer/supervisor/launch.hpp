#pragma once

#include "tracer/supervisor/session.hpp"

namespace hpcsample::tracer {

/// Runs `options.command` under the profiler, and returns when it ends, as a shell would.
///
///     this process           stand_in.cpp
///       +- the sampler       launch.cpp
///            +- hpcfnbounds
///            +- a parent     command_parent.cpp
///                 +- the command
Outcome launch_and_profile(const RunOptions& options, const SessionExtras& extras);

}  // namespace hpcsample::tracer
