#pragma once

#include <functional>
#include <string>
#include <vector>

#include "output/pack/open_measurement.hpp"

namespace hpcsample::output {

/// Writes the files of `source` whose names are `wanted` into `directory`, which must be new or
/// empty, as a run without --pack would have. All peers call it. Returns a message for each file
/// that could not be read. Throws Error.
std::vector<std::string> unpack(const OpenMeasurement& source, const std::string& directory,
                                const std::function<bool(const std::string&)>& wanted,
                                Peers& peers);

}  // namespace hpcsample::output
