#pragma once

#include "output/analysis/dataset.hpp"

namespace hpcsample::report {

/// Adds what a Merger made of some ranks to what another made of the ranks before them, as if one
/// had merged all. False, with `sum` unchanged, if they have different metrics.
bool add_dataset(Dataset& sum, Dataset later);

}  // namespace hpcsample::report
