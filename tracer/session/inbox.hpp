#pragma once

#include <sys/signalfd.h>

#include <mutex>
#include <string>
#include <vector>

#include "fnbounds/base/file.hpp"
#include "tracer/proc/thread_probe.hpp"

namespace hpcsample::tracer {

/// What the main thread waits for: signals, and word from other threads.
class Inbox {
 public:
  /// Throws Error.
  Inbox();
  ~Inbox() { tell_notes(); }

  /// Prints the notes that have come, and returns the signals.
  std::vector<signalfd_siginfo> wait_until(Clock::time_point time);
  void tell_notes();
  /// Shows a line that the next one, or any note, replaces. Empty clears it.
  void show_status(const std::string& line);

  /// For any thread. They never wait for a terminal or a full pipe.
  void post_note(const std::string& note);
  void wake();

 private:
  UniqueFd signals_;
  UniqueFd wakes_;
  std::mutex mutex_;
  std::vector<std::string> notes_;
  bool status_shown_ = false;
};

}  // namespace hpcsample::tracer
