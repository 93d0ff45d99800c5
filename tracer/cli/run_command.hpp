#pragma once

#include <string>
#include <vector>

#include "tracer/supervisor/session.hpp"

namespace hpcsample::cli {

/// hpcsample without a subcommand: launch or attach. Throws Error.
tracer::Outcome run_profile_command(const std::vector<std::string>& arguments);

}  // namespace hpcsample::cli
