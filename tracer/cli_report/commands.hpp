#pragma once

#include <string>
#include <vector>

#include "output/pack/peers.hpp"

namespace hpcsample::tracer {

/// `arguments` are the words after the sub-command's own. Both return the exit status, and throw
/// Error.
int run_report_command(const std::vector<std::string>& arguments);
int run_diff_command(const std::vector<std::string>& arguments);

/// All peers call it, and the first prints.
int run_report_on(output::Peers& peers, const std::vector<std::string>& arguments);

}  // namespace hpcsample::tracer
