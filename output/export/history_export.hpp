#pragma once

#include "output/analysis/dataset.hpp"
#include "output/export/json_writer.hpp"

namespace hpcsample::report {

/// The JSON report's fields from `window` to `io_files`.
void write_history_fields(JsonWriter& json, const Dataset& data, std::size_t metric);

}  // namespace hpcsample::report
