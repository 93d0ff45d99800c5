#pragma once

#include <string>

#include "output/analysis/comparison.hpp"

namespace hpcsample::report {

/// Whether the total rose by more than `limit_percent`, and beyond noise. Throws Error if the runs
/// cannot tell: one is incomplete, or nothing in them was selected.
Verdict judge(const Comparison& comparison, double limit_percent);

/// Says why the comparison passed or failed, and what grew. Lines end in '\n'.
std::string verdict_text(const Comparison& comparison, const Verdict& verdict);

}  // namespace hpcsample::report
