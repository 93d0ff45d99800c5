#pragma once

#include <vector>

#include "tracer/capture/mappings.hpp"
#include "tracer/proc/clock.hpp"

namespace hpcsample::tracer {

/// What is known of the time in which some copies of stacks were made. Their walks trust only code
/// that was mapped before that time and still is, so that no sample goes to the wrong library. The
/// program, the C library, its loader and the vDSO always count as that.
struct EarlierCode {
  Clock::time_point since;
  std::vector<Extent> remapped;  ///< By the thread itself, meanwhile.
  /// `remapped` holds all the code that any thread has mapped since then. If so, a mapping that we
  /// have only just met is trusted too.
  bool lists_all_remapped = false;
  bool ending = false;  ///< The process may be gone, and its mappings with it.
};

}  // namespace hpcsample::tracer
