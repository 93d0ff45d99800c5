#pragma once

#include <string>
#include <variant>
#include <vector>

#include "tracer/supervisor/channel.hpp"
#include "tracer/supervisor/inheritance.hpp"
#include "tracer/supervisor/session.hpp"

namespace hpcsample::tracer {

struct CommandWaiting {
  pid_t pid = 0;
};
struct ExecFailed {
  int error = 0;
};
struct StartCommand {};

using CommandReport = std::variant<CommandWaiting, ExecFailed>;
using CommandChannels = ChannelPair<StartCommand, CommandReport>;

/// Forks the user's command. It waits before its exec, so that it can be seized first, and exits
/// if the channel is closed instead. Throws Error.
pid_t fork_command(const std::vector<std::string>& words, const Inheritance& inheritance,
                   CommandChannels::Lower& channel);

/// Says why `name` could not be run, and returns env(1)'s status.
int explain_exec_failure(const std::string& name, int error);

}  // namespace hpcsample::tracer
