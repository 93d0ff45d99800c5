#pragma once

#include <cstdint>

#include "tracer/proc/clock.hpp"

namespace hpcsample::tracer {

/// In nanoseconds since the epoch, as slices of time are counted.
inline std::uint64_t epoch_time(Clock::time_point time) {
  return Nanos(to_wall_time(time).time_since_epoch()).count();
}

inline std::uint64_t epoch_now() {
  return Nanos(std::chrono::system_clock::now().time_since_epoch()).count();
}

}  // namespace hpcsample::tracer
