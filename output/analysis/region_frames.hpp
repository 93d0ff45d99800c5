#pragma once

#include <cstdint>
#include <vector>

#include "output/analysis/placed_profile.hpp"

namespace hpcsample::report {

/// Where a profile's node stands with respect to the OpenMP runtime. The runtimes are stripped and
/// make tail calls, so all that counts is where a path enters the runtime and where it leaves it.
struct RegionFrame {
  Node outer_opener = kNoNode;  ///< The outermost frame that calls the runtime.
  Node opener = kNoNode;        ///< The innermost one.
  Node entry = kNoNode;         ///< The innermost frame that the runtime calls: a region or a task.
  std::uint32_t nesting = 0;    ///< The number of such frames, down to this one.
  bool on_lock = false;         ///< In a runtime call that takes a lock.
  bool is_partial = false;      ///< On a partial path. The other fields are then unset.
};

/// Indexed like Profile::nodes.
std::vector<RegionFrame> find_region_frames(const output::Profile& profile,
                                            const PlacedProfile& placed, const SiteNamer& namer,
                                            const NameTable& names);

/// The nodes' values in the metric `name`. Empty if the profile lacks it.
std::vector<double> values_by_node(const output::Profile& profile, std::string_view name);

/// Marks the nodes at and below the frames by which the runtime starts a thread of its own. Empty
/// unless the thread spent most of `times` there, and so is an OpenMP worker.
std::vector<bool> find_worker_frames(const output::Profile& profile, const PlacedProfile& placed,
                                     const std::vector<double>& times, const SiteNamer& namer,
                                     const NameTable& names);

}  // namespace hpcsample::report
