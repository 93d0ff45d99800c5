#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>

#include "tracer/proc/thread_probe.hpp"

namespace hpcsample::tracer {

/// A thread that takes a target's CPU at a set instant and keeps it while the tracing thread, on
/// another CPU, sends its interrupt.
///
/// An interrupt sent from afar is met at the target's next system call more often than chance would
/// have it. A tracing thread on the target's own CPU has no such bias, but when it resumes the
/// target, the scheduler moves that to any idle CPU. With a preempter there is neither bias nor
/// move.
class Preempter {
 public:
  explicit Preempter(bool short_slice);
  ~Preempter();

  /// Replaces any earlier booking. It also wakes for an instant, `early_wakeup` before `time`.
  void book(int cpu, Clock::time_point time, Nanos early_wakeup);
  /// When the booked hold will begin; nothing if it has passed.
  std::optional<Clock::time_point> booking();
  /// Spins until the preempter holds the CPU, or until `limit`.
  bool await_hold(Clock::time_point limit);
  void release() { state_ = State::kIdle; }

 private:
  enum class State : std::uint8_t { kIdle, kAwaited, kHolding };

  void run(bool short_slice);
  void hold();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<Clock::time_point> booked_;
  Nanos early_wakeup_{};
  int cpu_ = -1;
  bool ending_ = false;
  std::atomic<State> state_ = State::kIdle;
  std::thread thread_;
};

}  // namespace hpcsample::tracer
