#pragma once

#include <optional>
#include <string>

#include "output/analysis/load.hpp"
#include "output/pack/open_measurement.hpp"

namespace hpcsample::report {

/// Writes all of the measurement at `source` into one merged file, with its names as this machine
/// knows them and the Dataset of all of it, which it returns. All peers call it. Throws Error.
Dataset write_merged_file(const std::string& source, const std::string& path, LoadOptions options);

/// The Dataset in a merged file, if that is what `options` ask for and this hpcsample can read it.
/// If it is damaged, `fault` says so.
std::optional<Dataset> read_stored_summary(const output::OpenMeasurement& merged,
                                           const LoadOptions& options, std::string& fault);

}  // namespace hpcsample::report
