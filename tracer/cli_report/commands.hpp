#pragma once

#include <string>
#include <vector>

namespace hpcsample::tracer {

/// `arguments` are the words after the sub-command's own. Both return the exit status, and throw
/// Error.
int run_report_command(const std::vector<std::string>& arguments);
int run_diff_command(const std::vector<std::string>& arguments);

}  // namespace hpcsample::tracer
