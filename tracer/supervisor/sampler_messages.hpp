#pragma once

#include <array>
#include <optional>
#include <variant>

#include "tracer/supervisor/channel.hpp"
#include "tracer/supervisor/session.hpp"

namespace hpcsample::tracer {

/// From the stand-in to the sampler.
namespace order {
/// The command waits before its exec. Seize it, unless there is a delay, and report Ready.
struct Prepare {
  pid_t command = 0;
};
/// The delay is over.
struct SeizeRunning {};
/// The job was asked to end, and may soon be killed.
struct Hurry {};
/// Write the profile and leave the command.
struct Finish {};
/// Finish, if that is still to do, and exit.
struct CommandEnded {
  Outcome outcome;
};
}  // namespace order

/// From the sampler to the stand-in.
namespace report {
struct Ready {};
/// It has said why the run cannot be made.
struct Refused {};
/// The profile is written.
struct Finished {};
/// It was sent a signal that would end another process.
struct Signalled {
  int signal = 0;
};
/// Its last words, which complete "the sampler ...".
struct Failed {
  std::array<char, 200> cause{};
};
}  // namespace report

using Order = std::variant<order::Prepare, order::SeizeRunning, order::Hurry, order::Finish,
                           order::CommandEnded>;
using SamplerReport = std::variant<report::Ready, report::Refused, report::Finished,
                                   report::Signalled, report::Failed>;
using SamplerChannels = ChannelPair<Order, SamplerReport>;

}  // namespace hpcsample::tracer
