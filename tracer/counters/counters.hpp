#pragma once

#include <sys/types.h>

#include <memory>
#include <string>
#include <vector>

#include "output/record/recorder.hpp"
#include "output/record/settings.hpp"
#include "tracer/capture/address_space.hpp"
#include "tracer/options/options.hpp"

namespace hpcsample::tracer {

/// Destroying it records what is still in the kernel's buffers and stops the counting.
class CounterWatch {
 public:
  virtual ~CounterWatch() = default;
};

/// Samples perf events on traced threads, from a thread of its own. Thread-safe.
class Counters {
 public:
  /// Proves that each event can be sampled here; starts no thread. Throws Error. `first_metric` is
  /// the number of timer metrics: without any, the first counter's samples go into the trace.
  Counters(const std::vector<CounterOptions>& options, std::size_t first_metric, Notify notify);
  /// After every watch has ended, and before the ModuleLibrary and the Measurement do: it waits a
  /// moment for walks that still need a module.
  ~Counters();

  /// To follow the timers' in RunInfo::metrics.
  [[nodiscard]] std::vector<output::MetricSpec> metrics() const;

  /// Counts `task` from now on. End the watch at the thread's exit or exec.
  /// Null, with one message a run, if the kernel refuses.
  std::unique_ptr<CounterWatch> watch(pid_t task, ModuleLibrary& library,
                                      std::shared_ptr<AddressSpace> space,
                                      output::ThreadRecorder& recorder);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace hpcsample::tracer
