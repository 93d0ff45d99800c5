#pragma once

#include <memory>
#include <thread>

#include "tracer/resources/resource_meter.hpp"

namespace hpcsample::tracer {

/// Keeps a meter for each traced process, and a thread that reads them all at the end of each slice
/// of time. That thread stops nobody, and nobody waits for it. Thread-safe.
class ResourceMonitor {
 public:
  ResourceMonitor();
  ResourceMonitor(const ResourceMonitor&) = delete;
  ~ResourceMonitor() { finish(); }

  /// Without it, or if no thread can be had, there are only the totals at each process's end.
  void start();
  /// The process's meter, which lasts over its execs for as long as someone holds it. It
  /// must not outlive the monitor.
  std::shared_ptr<ResourceMeter> meter_for(pid_t pid, pid_t parent);
  /// Reads the processes that run on a last time.
  void finish();

 private:
  struct State;
  const std::shared_ptr<State> state_;  // A thread that hangs in /proc is left behind with it.
  std::thread thread_;
};

}  // namespace hpcsample::tracer
