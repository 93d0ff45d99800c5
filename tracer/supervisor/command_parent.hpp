#pragma once

#include <functional>
#include <variant>

#include "tracer/supervisor/channel.hpp"
#include "tracer/supervisor/children.hpp"
#include "tracer/supervisor/signal_queue.hpp"

namespace hpcsample::tracer {

struct ParentStarted {
  pid_t pid = 0;
};

/// Its first word, what becomes of the command, and the signals that it gets itself.
using ParentReport = std::variant<ParentStarted, ChildEvent, ReceivedSignal>;
using ParentChannels = ChannelPair<std::monostate, ParentReport>;

/// Forks the command's parent: an idle process between the sampler and the command, which lives as
/// long as the stand-in. `fork_command` is called in it. Needs all signals blocked. Throws Error.
///
/// - The sampler has to be the command's ancestor, for Yama. Were it the parent, its death would
///   send the command's PR_SET_PDEATHSIG, and could take the exit status with it.
/// - A signal to the whole process group looks the same to the stand-in as one to it alone. Only
///   the first also reaches this process.
pid_t fork_command_parent(ParentChannels::Lower& channel,
                          const std::function<pid_t()>& fork_command);

}  // namespace hpcsample::tracer
