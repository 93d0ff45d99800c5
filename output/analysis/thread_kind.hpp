#pragma once

#include "output/analysis/placed_profile.hpp"
#include "output/analysis/site_namer.hpp"
#include "output/format/profile.hpp"

namespace hpcsample::report {

/// A process without a rank where others have one, or the daemon that Open MPI starts for a program
/// that was run without `mpirun`.
bool belongs_to_launcher(const output::Profile& profile, bool run_has_ranks);

/// A thread that a runtime started for itself and that hardly ran, or a rank's wrapper that waited
/// for it. The program's own threads never are one, however long they sleep.
bool is_idle_helper(const output::Profile& profile, const PlacedProfile& placed,
                    const SiteNamer& namer, const NameTable& names);

}  // namespace hpcsample::report
