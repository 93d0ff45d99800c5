#pragma once

#include <string>
#include <vector>

#include "tracer/cli_report/shared_options.hpp"

namespace hpcsample::tracer {

/// True for the formats that are measurements themselves: a merged file, and hpcrun's directory.
bool writes_measurement(const SharedOptions& options);

/// Throws Error if the options do not suit such a format.
void check_measurement_request(const std::vector<std::string>& directories,
                               const SharedOptions& options);

/// All peers call it. Throws Error.
void write_measurement(const std::string& source, const SharedOptions& options);

}  // namespace hpcsample::tracer
