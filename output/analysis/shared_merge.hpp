#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include "output/analysis/dataset.hpp"
#include "output/analysis/profile_files.hpp"
#include "output/pack/peers.hpp"

namespace hpcsample::report {

/// What came of merging some of a run's profiles.
struct MergedPart {
  Dataset data;
  bool saw_ranked = false;
  bool saw_unranked = false;
  bool is_whole = true;  ///< False if parts had different metrics, and could not be added up.
};

/// Merges the files from `first` up to `end`, as one of `parts` that run side by side.
using MergePart = std::function<MergedPart(std::size_t first, std::size_t end, std::size_t parts)>;

/// Shares out `files` among the peers and their threads, in whole ranks or, in a run without ranks,
/// whole processes, and adds up the results in pairs. All peers call it, and the first gets the
/// sum.
MergedPart merge_in_parts(std::span<const ProfileFile> files, output::Peers& peers,
                          const MergePart& merge);

}  // namespace hpcsample::report
