#pragma once

#include <string>
#include <vector>

#include "tracer/arguments/command.hpp"
#include "tracer/capture/module_library.hpp"

namespace hpcsample::cli {

// Options that several commands have. Each writes into its argument when parsed.

std::vector<Option> helper_options(tracer::CaptureSettings& capture);
Option python_option(tracer::CaptureSettings& capture);
/// What that option was given.
std::string python_option_value(const tracer::CaptureSettings& capture);
Option remote_shell_option(std::string& shell);
/// Unlisted: how one hpcsample tells another which ranks of a job are on its host.
Option host_part_option(std::string& part);

}  // namespace hpcsample::cli
