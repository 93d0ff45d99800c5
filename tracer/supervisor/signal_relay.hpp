#pragma once

#include <csignal>
#include <deque>
#include <functional>
#include <optional>

#include "tracer/supervisor/witness.hpp"

namespace hpcsample::tracer {

/// Makes hpcsample stand in for its command: signals sent to hpcsample alone reach the command,
/// and when the command stops for Ctrl-Z, hpcsample stops too, so that the shell takes over.
class SignalRelay {
 public:
  /// `is_stopped` says whether the command is in a job stop.
  SignalRelay(Witness& witness, pid_t command, std::function<bool()> is_stopped)
      : witness_(witness), command_(command), is_stopped_(std::move(is_stopped)) {}

  void receive(const siginfo_t& info, Clock::time_point now);
  /// The command has stopped itself with a terminal's stop signal, as editors do.
  void expect_stop(int signal, Clock::time_point now);
  /// Call it after all signals up to `now` were received. Returns when to call it again.
  std::optional<Clock::time_point> attend(Clock::time_point now);

 private:
  struct Arrival {
    siginfo_t info;
    Clock::time_point time;
    Clock::time_point not_before;  ///< It was sent between then and `time`.
  };

  bool reached_group(const Arrival& arrival);
  void forward(const siginfo_t& info) const;
  void stop_along();

  Witness& witness_;
  pid_t command_;
  std::function<bool()> is_stopped_;
  std::deque<Arrival> arrivals_;
  std::vector<Witness::Testimony> testimonies_;
  std::array<Clock::time_point, NSIG> last_witnessed_{};
  Clock::time_point attended_;
  int stop_signal_ = 0;
  Clock::time_point stop_expected_until_;
};

}  // namespace hpcsample::tracer
