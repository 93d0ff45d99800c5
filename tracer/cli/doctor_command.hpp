#pragma once

#include <string>
#include <vector>

namespace hpcsample::cli {

/// `arguments` follow the word "doctor". Returns the exit status. Throws Error.
int run_doctor_command(const std::vector<std::string>& arguments);

}  // namespace hpcsample::cli
