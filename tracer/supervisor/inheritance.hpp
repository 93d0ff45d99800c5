#pragma once

#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <vector>

namespace hpcsample::tracer {

/// Sets this process up for tracing, and remembers what the command would have inherited without
/// us. Afterwards all signals but faults are blocked, here and in every thread started from here.
class Inheritance {
 public:
  Inheritance();

  /// All that are blocked.
  static sigset_t held_signals();
  static void hold_signals();
  /// Lets a pending signal take effect, and blocks it again.
  static void let_through(int signal);
  void restore_mask() const;

  /// The process that started hpcsample.
  [[nodiscard]] pid_t parent() const { return parent_; }

  /// For the command, between fork and exec.
  void restore() const;
  /// Closes our copies of the command's descriptors, standard error aside, so that a reader sees
  /// the end of a pipe when the command closes it.
  void release_descriptors() const;

 private:
  sigset_t mask_{};
  struct sigaction child_action_ {};
  struct sigaction alarm_action_ {};
  rlimit files_{};
  rlimit core_{};
  pid_t parent_ = getppid();
  std::vector<int> descriptors_;
};

}  // namespace hpcsample::tracer
