#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>

#include "tracer/supervisor/session.hpp"

namespace hpcsample::tracer {

/// What a parent that traces nothing hears of a child.
struct ChildEvent {
  enum class Kind : std::uint8_t { kEnded, kStopped, kContinued };

  pid_t pid = 0;
  Kind kind = Kind::kEnded;
  Outcome outcome;  ///< Of a stop, its signal.
};

/// Asks for SIGCHLD when a child stops or continues, too. Call it before the fork: it discards a
/// SIGCHLD that is pending.
void hear_of_stopped_children();

/// Tells of each event that is waiting. A dead child is reaped only after `handler` has returned,
/// so that its status is not lost if this process is killed in between.
void reap_children(const std::function<void(const ChildEvent&)>& handler);

}  // namespace hpcsample::tracer
