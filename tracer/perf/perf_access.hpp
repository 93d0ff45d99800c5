#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include <atomic>
#include <functional>
#include <mutex>
#include <thread>
#include <unordered_map>

#include "tracer/proc/budget.hpp"
#include "tracer/proc/clock.hpp"

namespace hpcsample::tracer {

/// Whether this run may use perf events on threads' CPU clocks, and what its samplers and wake-up
/// events share. Thread-safe. No timer depends on it: it only makes them cheaper.
class PerfAccess {
 public:
  /// `signal` is sent only to a thread of this object's own. `share_of_machine`, up to 1, is how
  /// much of this host's CPUs the run has.
  PerfAccess(bool wanted, int signal, double share_of_machine);
  PerfAccess(const PerfAccess&) = delete;
  ~PerfAccess();

  /// The first call starts a trial in the background, since a machine's first event takes the
  /// kernel some ten milliseconds. False until that has succeeded.
  bool ready();
  /// Whether samples also come while a thread is in the kernel, which takes privileges.
  [[nodiscard]] bool sees_kernel() const { return sees_kernel_; }
  [[nodiscard]] Nanos clock_offset() const { return clock_offset_; }
  /// A disabled event that fires whenever a thread has run for `period`.
  [[nodiscard]] perf_event_attr thread_clock(Nanos period) const;

  Budget& descriptors() { return descriptors_; }
  Budget& locked_bytes() { return locked_bytes_; }

  /// Has `on_fire` called, on another thread, when `event` fires. False on failure.
  bool listen(int event, std::function<void()> on_fire);
  /// No call is under way or made once this returns.
  void forget(int event);

 private:
  enum class Stage : std::uint8_t { kUntried, kTrying, kReady, kRefused };

  void run();
  void dispatch_signals();

  const int signal_;
  Budget descriptors_{eighth_of_descriptors()};
  Budget locked_bytes_;
  std::atomic<Stage> stage_;
  std::atomic<bool> sees_kernel_ = false;
  std::atomic<bool> ending_ = false;
  Nanos clock_offset_{};
  pid_t listener_id_ = 0;
  std::mutex mutex_;
  std::unordered_map<int, std::function<void()>> on_fire_;
  std::thread listener_;
};

}  // namespace hpcsample::tracer
