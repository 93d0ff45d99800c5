#pragma once

#include <string>
#include <vector>

#include "tracer/cli/run_request.hpp"
#include "tracer/supervisor/session.hpp"

namespace hpcsample::cli {

/// Profiles running processes, and the ranks that they launched on any host. `arguments` are those
/// that gave `request`. Throws Error.
tracer::Outcome attach(RunRequest& request, const std::vector<std::string>& arguments);

}  // namespace hpcsample::cli
