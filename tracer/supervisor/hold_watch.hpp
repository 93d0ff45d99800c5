#pragma once

#include <sys/types.h>

#include <functional>
#include <map>

#include "tracer/events/event_loop.hpp"
#include "tracer/proc/clock.hpp"

namespace hpcsample::tracer {

/// A traced thread can neither take a signal nor be reaped until its tracer answers. This notices,
/// for a while after each signal, when the sampler does not.
class HoldWatch {
 public:
  /// `is_job_stopped` speaks of the command.
  HoldWatch(EventLoop& loop, std::function<bool()> is_job_stopped, EventLoop::Handler on_stuck)
      : timer_(loop), is_job_stopped_(std::move(is_job_stopped)), on_stuck_(std::move(on_stuck)) {}

  /// Watches `command` and its descendants.
  void start(pid_t command, pid_t sampler);
  void stop();

 private:
  struct Hold {
    std::uint64_t sleeps = 0;  ///< Stays the same for as long as one stop lasts.
    Nanos length{};
  };

  void poll();
  void poll_process(pid_t pid, std::map<pid_t, Hold>& holds) const;

  Timer timer_;
  std::function<bool()> is_job_stopped_;
  EventLoop::Handler on_stuck_;
  pid_t command_ = 0;
  pid_t sampler_ = 0;
  int polls_left_ = 0;
  std::map<pid_t, Hold> holds_;
};

}  // namespace hpcsample::tracer
