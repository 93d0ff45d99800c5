#pragma once

#include <atomic>
#include <csignal>
#include <ctime>

#include "tracer/proc/thread_probe.hpp"

namespace hpcsample::tracer {

/// Cuts the calling thread's wait for its tracees at a given time, since waitid has no timeout.
class Alarm {
 public:
  /// Throws Error.
  Alarm();
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;
  ~Alarm();

  /// The signal that it uses, which is therefore not passed on to the program.
  static int signal() { return SIGRTMAX - 1; }

  void set(Clock::time_point time);
  /// Whether it has gone off since the last call.
  bool take_ring();
  /// Makes it go off now. For other threads.
  void ring();

 private:
  void program(Nanos time);

  timer_t timer_{};
  Clock::time_point set_for_;
  std::atomic<bool> rung_ = false;
};

}  // namespace hpcsample::tracer
