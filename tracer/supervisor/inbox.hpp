#pragma once

#include <pthread.h>

#include <csignal>
#include <mutex>
#include <string>
#include <vector>

#include "tracer/proc/thread_probe.hpp"

namespace hpcsample::tracer {

/// The signals by which users and batch systems end a job.
bool asks_to_end(const siginfo_t& info);

/// What the main thread waits for: signals, and word from other threads.
///
/// Not a signalfd, which would wake it for every lane's alarm too, and so double a sample's cost.
class Inbox {
 public:
  ~Inbox() { tell_notes(); }

  /// Prints the notes that have come, and returns the signals.
  std::vector<siginfo_t> wait_until(Clock::time_point time);
  void tell_notes();
  /// Shows a line that the next one, or any note, replaces. Empty clears it.
  void show_status(const std::string& line);

  /// For any thread. They never wait for a terminal or a full pipe.
  void post_note(const std::string& note);
  void wake();

 private:
  const pthread_t main_thread_ = pthread_self();
  std::mutex mutex_;
  std::vector<std::string> notes_;
  bool status_shown_ = false;
};

}  // namespace hpcsample::tracer
