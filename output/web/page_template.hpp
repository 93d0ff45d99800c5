#pragma once

#include <functional>
#include <ostream>

#include "output/analysis/dataset.hpp"
#include "output/export/json_writer.hpp"

namespace hpcsample::report {

/// The page, with the data that `write_fields` gives it. page/run.js describes the fields.
void write_page(std::ostream& out, const std::function<void(JsonWriter&)>& write_fields);

void write_page_metric(JsonWriter& json, const MetricInfo& metric);

}  // namespace hpcsample::report
