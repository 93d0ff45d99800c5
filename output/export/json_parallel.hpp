#pragma once

#include "output/analysis/dataset.hpp"
#include "output/export/json_writer.hpp"

namespace hpcsample::report {

/// Writes Dataset::parallel as an object.
void write_parallel_use(JsonWriter& json, const Dataset& data);

}  // namespace hpcsample::report
