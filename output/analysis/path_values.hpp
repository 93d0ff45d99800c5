#pragma once

#include <span>
#include <vector>

#include "output/analysis/dataset.hpp"
#include "output/analysis/placed_profile.hpp"

namespace hpcsample::report {

/// About 5 MB in the web page.
inline constexpr std::size_t kMostPathValues = 500'000;

/// A profile's values at their places in the merged tree. `metrics` gives the Dataset's index of
/// each of the profile's metrics.
std::vector<PathValue> path_values_of(const output::Profile& profile, const PlacedProfile& placed,
                                      std::span<const std::size_t> metrics);

/// Takes ThreadSummary::values from whole ranks, or in a run without ranks from threads, until at
/// most `most` are left. Those with most and with least work stay, then evenly spaced ones.
/// Returns how many are left.
std::size_t limit_path_values(Dataset& data, std::size_t most = kMostPathValues);

/// Follows a change of Dataset::lines. Values whose node has no target are dropped.
void retarget(std::vector<PathValue>& values, std::span<const Node> target);

}  // namespace hpcsample::report
