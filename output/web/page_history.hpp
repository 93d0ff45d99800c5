#pragma once

#include "output/analysis/timeline.hpp"
#include "output/export/json_writer.hpp"
#include "output/web/page_tree.hpp"

namespace hpcsample::report {

/// The axis on which the page selects time. It has no slices if the measurement has none, or if
/// there are several directories, since --from counts from the start of each.
TimeAxis page_axis(const Dataset& data);

/// The fields `phases`, `growing` and `resources`.
void write_page_history(const Dataset& data, const PageTree& paths, const TimeAxis& axis,
                        JsonWriter& json);

/// "heat.cpp:53"; empty if the line is not known.
std::string page_place(const NameTable& names, SourceLine source);

}  // namespace hpcsample::report
