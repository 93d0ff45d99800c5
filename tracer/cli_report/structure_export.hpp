#pragma once

#include <string>
#include <vector>

namespace hpcsample::tracer {

/// Writes `.hpcstruct` files for all that was sampled. `output` is a folder, a file whose name ends
/// in `.hpcstruct`, "-", or empty for each measurement's `structs`. Throws Error.
void export_structure(const std::vector<std::string>& directories, const std::string& output);

}  // namespace hpcsample::tracer
