#pragma once

#include <vector>

#include "fnbounds/base/file.hpp"
#include "tracer/proc/thread_probe.hpp"

namespace hpcsample::tracer {

/// An idle child in our process group that reports the signals it gets.
///
/// A signal to the whole group looks the same to us as one to hpcsample alone. Watching the program
/// would not tell them apart either: it may take the signal with sigwait, or run untraced.
class Witness {
 public:
  struct Testimony {
    int signal = 0;
    Clock::time_point time;
  };

  /// Needs all signals blocked. Throws Error.
  Witness();
  Witness(const Witness&) = delete;
  Witness& operator=(const Witness&) = delete;
  ~Witness();

  [[nodiscard]] pid_t pid() const { return pid_; }
  /// Somebody else has reaped it.
  void forget() { pid_ = 0; }

  /// Whether it has the signal and has not yet got round to saying so.
  [[nodiscard]] bool has_pending(int signal) const;
  std::vector<Testimony> hear();

 private:
  pid_t pid_ = 0;
  UniqueFd reports_;
};

}  // namespace hpcsample::tracer
