#pragma once

#include "output/export/json_writer.hpp"
#include "output/web/page_tree.hpp"

namespace hpcsample::report {

/// The loops of the source, their copies in the machine code, and the copy that each node is in.
void write_page_loops(const Dataset& data, const PageTree& paths, JsonWriter& json);

}  // namespace hpcsample::report
