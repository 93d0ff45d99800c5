#pragma once

#include <optional>

#include "tracer/supervisor/command_parent.hpp"
#include "tracer/supervisor/launched_command.hpp"
#include "tracer/supervisor/sampler_start.hpp"

namespace hpcsample::tracer {

/// What the first process does in a launch: it stands in for the command, with its signals, its
/// deadlines and its exit status, whatever becomes of the sampler. Returns when both have ended.
/// Nothing if the sampler failed before there was a process for the command.
std::optional<Outcome> stand_in_for_command(const RunOptions& options,
                                            const Inheritance& inheritance, ForkedSampler sampler,
                                            ParentChannels::Upper parent,
                                            CommandChannels::Upper command);

}  // namespace hpcsample::tracer
