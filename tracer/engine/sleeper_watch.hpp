#pragma once

#include <unordered_map>

#include "tracer/engine/process.hpp"

namespace hpcsample::tracer {

/// Notices that one of a process's many sleepers has woken without polling each: the process's
/// CPU clock then runs ahead of the threads that are known to be busy.
class SleeperWatch {
 public:
  void begin_tick(Clock::time_point now);
  /// Whether this tick should poll the process's sleepers before their time.
  bool is_stirring(const Process& process);
  /// A poll has found this much CPU time that was not known before.
  void note_found(const Process& process, Nanos cpu);
  void end_tick();

 private:
  struct Watched {
    Nanos usual_lead{};  ///< Busy threads are always a little ahead of their last poll.
    Nanos lead{};
    Nanos found{};
    bool checked = false;  ///< In this tick.
    bool stirring = false;
  };

  std::unordered_map<pid_t, Watched> watched_;
  Nanos own_cpu_{};  ///< When this tick began.
  Clock::time_point next_check_;
  bool checking_ = false;
};

}  // namespace hpcsample::tracer
