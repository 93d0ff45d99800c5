#pragma once

#include <chrono>
#include <ctime>

namespace hpcsample::tracer {

/// CLOCK_MONOTONIC, as in timers and perf events.
using Clock = std::chrono::steady_clock;
using Nanos = std::chrono::nanoseconds;

inline timespec to_timespec(Nanos time) {
  return {time.count() / std::nano::den, time.count() % std::nano::den};
}

inline std::chrono::system_clock::time_point to_wall_time(Clock::time_point time) {
  return std::chrono::system_clock::now() - (Clock::now() - time);
}

inline Nanos scaled(Nanos time, double factor) {
  return std::chrono::duration_cast<Nanos>(time * factor);
}

inline double share_of(Nanos part, Nanos whole) {
  return whole > Nanos::zero() ? std::chrono::duration<double>(part) / whole : 0;
}

}  // namespace hpcsample::tracer
