#pragma once

#include <csignal>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "tracer/proc/clock.hpp"
#include "tracer/supervisor/sampler_messages.hpp"

namespace hpcsample::tracer {

/// What the sampler's main thread waits for: the stand-in, signals, and word from other threads.
class Inbox {
 public:
  struct Mail {
    std::vector<Order> orders;
    std::vector<int> signals;

    [[nodiscard]] bool asks_to_end() const;
  };

  /// For an attach. Throws Error.
  Inbox() { sigemptyset(&caught_); }
  /// For a launch. Only the stand-in can tell whom a signal was meant for, so it is told of them.
  explicit Inbox(SamplerChannels::Lower& stand_in);
  ~Inbox();

  /// From now on, the signals that concern an attach come as mail.
  void watch_signals();
  /// The end of standard input will count as SIGTERM.
  void watch_input();

  /// Returns at `time`, or sooner with mail. Prints the notes that have come.
  Mail wait_until(Clock::time_point time);
  void tell_notes();
  /// Shows a line that the next one, or any note, replaces. Empty clears it.
  void show_status(const std::string& line);

  /// For any thread. It never waits for a terminal or a full pipe.
  void post_note(const std::string& note);

 private:
  void catch_signals(std::vector<int> signals, std::function<void(int)> handler);
  void deliver(int signal);
  void await_input();

  EventLoop loop_;
  sigset_t caught_{};
  std::optional<SignalWatch> signals_;
  std::unique_ptr<DescriptorWatch> input_;
  SamplerChannels::Lower* stand_in_ = nullptr;
  Mail mail_;
  std::mutex mutex_;
  std::vector<std::string> notes_;
  bool status_shown_ = false;
};

}  // namespace hpcsample::tracer
