#pragma once

#include "output/analysis/frame_namer.hpp"
#include "output/analysis/placed_profile.hpp"
#include "output/format/profile.hpp"

namespace hpcsample::report {

/// A thread that a runtime started for itself and that hardly ran, or a rank's wrapper that waited
/// for it. The program's own threads never are one, however long they sleep.
bool is_idle_helper(const output::Profile& profile, const PlacedProfile& placed,
                    const FrameNamer& namer, const NameTable& names);

}  // namespace hpcsample::report
