#pragma once

#include <array>
#include <csignal>
#include <deque>
#include <functional>

#include "tracer/supervisor/signal_queue.hpp"

namespace hpcsample::tracer {

bool is_terminal_stop(int signal);

/// Signals sent to the stand-in alone, or to the command's parent alone, reach the command. One
/// that both get went to the process group, and so to the command already. When the command stops
/// for Ctrl-Z, the stand-in stops too, so that the shell takes over.
class SignalRelay {
 public:
  enum class Receiver : std::uint8_t { kStandIn, kParent };

  /// `catch_up` passes on all that either receiver has taken so far.
  SignalRelay(EventLoop& loop, EventLoop::Handler catch_up)
      : timer_(loop), catch_up_(std::move(catch_up)) {}

  /// Signals wait until there is a command. 0 once it has ended.
  void set_command(pid_t pid);
  /// 0 while there is none.
  void set_parent(pid_t pid) { parent_ = pid; }

  void receive(Receiver receiver, const ReceivedSignal& signal);

  /// The command has entered a job stop, or with 0 has left it.
  void on_job_stop(int signal);
  [[nodiscard]] bool is_job_stopped() const { return job_stopped_; }

 private:
  struct Arrivals {
    std::deque<ReceivedSignal> undecided;
    std::array<Clock::time_point, NSIG> latest{};
  };

  void expect_stop(int signal);
  void schedule();
  void decide();
  /// Takes the other receiver's copy of `signal`, if it has one.
  static bool also_reached(Arrivals& other, const ReceivedSignal& signal);
  [[nodiscard]] bool parent_may_have_more() const;
  void forward(const ReceivedSignal& signal) const;
  void stop_along();

  Timer timer_;
  EventLoop::Handler catch_up_;
  pid_t command_ = 0;
  pid_t parent_ = 0;
  Arrivals own_;
  Arrivals parents_;
  bool job_stopped_ = false;
  int stop_signal_ = 0;
  Clock::time_point stop_expected_until_;
};

}  // namespace hpcsample::tracer
