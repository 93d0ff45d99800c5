#pragma once

#include <functional>
#include <string>
#include <vector>

#include "output/analysis/dataset.hpp"
#include "output/analysis/placed_profile.hpp"

namespace hpcsample::report {

/// Which node of a rewritten profile stands for a measured one at a given time.
using Relocation = std::function<Node(Node measured, std::uint64_t time)>;

/// The trace beside a profile, in time order and with nodes of the merged tree of lines. If it has
/// over `most_points` records, it is looked at no more often than that, at even steps. Throws
/// Error.
std::vector<TracePoint> load_trace(const std::string& path, const output::Profile& profile,
                                   const PlacedProfile& placed, std::size_t most_points,
                                   const Relocation& relocate = {});

/// Moves the points to other nodes, and joins neighbours that become equal.
void retarget(std::vector<TracePoint>& trace, std::span<const Node> target);

}  // namespace hpcsample::report
