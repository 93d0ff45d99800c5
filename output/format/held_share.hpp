#pragma once

#include <chrono>
#include <optional>

namespace hpcsample::output {

/// The share of the time that threads would have run for which the sampler held them. It is taken
/// of their CPU time, if that was measured: threads that sleep or wait for a CPU would make a share
/// of `covered`, their wall time, look smaller than it is.
inline double held_share(std::chrono::nanoseconds held, std::chrono::nanoseconds covered,
                         std::optional<double> cpu_seconds) {
  const double seconds = std::chrono::duration<double>(held).count();
  const double whole =
      cpu_seconds ? *cpu_seconds + seconds : std::chrono::duration<double>(covered).count();
  return whole > 0 ? seconds / whole : 0;
}

}  // namespace hpcsample::output
