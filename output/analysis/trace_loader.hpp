#pragma once

#include <string>
#include <vector>

#include "output/analysis/dataset.hpp"
#include "output/analysis/placed_profile.hpp"

namespace hpcsample::report {

/// The trace beside a profile, in time order and with nodes of the merged tree of lines. If it has
/// over `most_points` records, it is looked at no more often than that, at even steps. Throws
/// Error.
std::vector<TracePoint> load_trace(const std::string& path, const output::Profile& profile,
                                   const PlacedProfile& placed, std::size_t most_points);

/// Moves the points to other nodes, and joins neighbours that become equal.
void retarget(std::vector<TracePoint>& trace, std::span<const Node> target);

}  // namespace hpcsample::report
