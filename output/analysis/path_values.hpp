#pragma once

#include <span>
#include <vector>

#include "output/analysis/dataset.hpp"
#include "output/analysis/placed_profile.hpp"
#include "output/format/history.hpp"

namespace hpcsample::report {

/// A value takes about 10 bytes of the web page.
inline constexpr std::size_t kMostPathValues = 500'000;
inline constexpr std::size_t kMostSlicedValues = 300'000;

/// A profile's values at their places in the merged tree. `metrics` gives the Dataset's index of
/// each of the profile's metrics.
std::vector<PathValue> path_values_of(const output::Profile& profile, const PlacedProfile& placed,
                                      std::span<const std::size_t> metrics);

/// The same by slice of time.
std::vector<PathValue> sliced_values_of(const output::Profile& profile,
                                        const output::History& history, const PlacedProfile& placed,
                                        std::span<const std::size_t> metrics);

/// Takes ThreadSummary::values and sliced_values from whole ranks, or in a run without ranks from
/// threads, until they are within the limits above. Those with most and with least work stay, then
/// evenly spaced ones. Returns how many are left of both.
std::size_t limit_path_values(Dataset& data);

/// Follows a change of Dataset::lines. Values whose node has no target are dropped.
void retarget(std::vector<PathValue>& values, std::span<const Node> target);
/// The same for all that `data` holds.
void retarget_path_values(Dataset& data, std::span<const Node> target);

}  // namespace hpcsample::report
