#pragma once

#include "output/format/profile.hpp"

namespace hpcsample::report {

/// Turns perf's `cpu-clock` and `task-clock` into times. Files hold them as counts of nanoseconds.
output::Profile with_clocks_in_seconds(output::Profile profile);

}  // namespace hpcsample::report
