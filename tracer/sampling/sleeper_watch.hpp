#pragma once

#include <unordered_map>

#include "tracer/sampling/process.hpp"

namespace hpcsample::tracer {

/// Notices that one of a process's many sleepers has woken without looking at each: the process's
/// CPU clock then runs ahead of the threads that are known to be busy.
class SleeperWatch {
 public:
  void begin_tick(Clock::time_point now);
  /// Whether this tick should look at the process's sleepers before their time.
  bool is_stirring(const Process& process);
  void end_tick();

 private:
  struct Watched {
    Nanos usual_lead{};  ///< Busy threads are always a little ahead of their last look.
    Nanos lead{};
    Nanos seen{};
    const Process* process = nullptr;  ///< Set during a tick that has checked it.
    bool stirring = false;
  };

  std::unordered_map<pid_t, Watched> watched_;
  Clock::time_point tick_began_;
  Clock::time_point next_check_;
  bool checking_ = false;
};

}  // namespace hpcsample::tracer
