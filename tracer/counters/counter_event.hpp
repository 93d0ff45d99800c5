#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include "fnbounds/base/file.hpp"
#include "output/record/settings.hpp"
#include "tracer/options/options.hpp"
#include "tracer/perf/sample_ring.hpp"

namespace hpcsample::tracer {

struct EventsSince {
  double events = 0;  ///< Scaled up for the time in which the event was not being counted.
  bool multiplexed = false;
};

EventsSince events_between(const CounterReading& earlier, const CounterReading& later);

/// An event that this user can sample on this machine.
class CounterEvent {
 public:
  /// Tries it on the calling thread. Throws an Error that names the real obstacle.
  explicit CounterEvent(const CounterOptions& options);

  [[nodiscard]] const output::MetricSpec& metric() const { return metric_; }
  /// Disabled at first. Each sample has the layout that SampleRing reads. Empty on failure, with
  /// errno set.
  [[nodiscard]] UniqueFd open(pid_t task, std::uint32_t stack_bytes) const;

 private:
  [[nodiscard]] bool happens_only_in_kernel() const;
  [[noreturn]] void refuse(int code) const;

  perf_event_attr attributes_{};
  output::MetricSpec metric_;
};

}  // namespace hpcsample::tracer
