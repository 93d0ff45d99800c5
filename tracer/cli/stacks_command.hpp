#pragma once

#include <string>
#include <vector>

namespace hpcsample::cli {

/// `arguments` follow the word "stacks". Returns the exit status. Throws Error.
int run_stacks_command(const std::vector<std::string>& arguments);

}  // namespace hpcsample::cli
