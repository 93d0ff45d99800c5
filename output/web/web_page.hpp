#pragma once

#include <ostream>

#include "output/analysis/dataset.hpp"
#include "output/analysis/view.hpp"

namespace hpcsample::report {

/// One self-contained HTML file. In a large run the smallest paths are merged to bound its size.
void write_web_page(const Dataset& data, const ViewRequest& request, std::ostream& out);

}  // namespace hpcsample::report
