#pragma once

#include "output/analysis/dataset.hpp"

namespace hpcsample::report {

/// Applies without_internals() to both trees, so that every view and format shows what the summary
/// and the web page show.
void fold_internals(Dataset& data);

}  // namespace hpcsample::report
