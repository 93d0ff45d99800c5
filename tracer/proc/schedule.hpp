#pragma once

#include <cstdint>

#include "tracer/proc/clock.hpp"

namespace hpcsample::tracer {

/// The scheduler's account of one thread, as in /proc/TID/schedstat.
struct Schedule {
  Nanos cpu{};              ///< Exact unless the thread is on a CPU; then up to a tick old.
  Nanos queued{};           ///< Waiting for a CPU. A wait is added when it ends.
  std::uint64_t turns = 0;  ///< While this stands still, a sleeping thread has not moved.
};

}  // namespace hpcsample::tracer
