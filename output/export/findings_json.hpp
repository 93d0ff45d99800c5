#pragma once

#include "output/analysis/dataset.hpp"
#include "output/export/json_writer.hpp"

namespace hpcsample::report {

/// `findings`, which the summary shows, and `more_findings`.
void write_finding_fields(JsonWriter& json, const Dataset& data);

}  // namespace hpcsample::report
