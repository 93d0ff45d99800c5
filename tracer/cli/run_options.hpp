#pragma once

#include "tracer/arguments/command.hpp"
#include "tracer/cli/events.hpp"
#include "tracer/cli/run_request.hpp"

namespace hpcsample::cli {

/// The options of a profiling run. They write into `request` and `events` when parsed.
void add_run_options(Command& command, RunRequest& request, EventChoice& events);

}  // namespace hpcsample::cli
