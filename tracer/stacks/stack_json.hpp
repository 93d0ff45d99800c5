#pragma once

#include <string>
#include <vector>

#include "tracer/stacks/thread_stack.hpp"

namespace hpcsample::mpi {

/// What `stacks --format json` prints, which is also how hosts hand in their stacks.
std::string stacks_as_json(const std::vector<StackGroup>& groups,
                           const std::vector<std::string>& failed_hosts);

/// Skips what a login script may have printed before it. Throws Error.
std::vector<StackGroup> stacks_from_json(std::string_view text);

}  // namespace hpcsample::mpi
