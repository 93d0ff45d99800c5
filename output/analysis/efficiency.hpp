#pragma once

#include <string>

#include "output/analysis/dataset.hpp"

namespace hpcsample::report {

/// Adds up the processes' ParallelUse.
ParallelSummary summarise_parallel_use(const Dataset& data);

/// The note that says which regions' callers are estimates. Empty if none are.
std::string describe_estimates(const Dataset& data);

}  // namespace hpcsample::report
