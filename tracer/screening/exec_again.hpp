#pragma once

#include <sys/types.h>

#include <optional>

#include "tracer/arch/tracee_registers.hpp"

namespace hpcsample::tracer {

/// Registers with which a program that has just been exec'd repeats that exec, from the
/// arguments that the kernel has laid out on its stack. Nothing is written to its memory.
///
/// A set-uid program has already lost its privilege when its exec is reported. Let go with these
/// registers, it gets it back before its first instruction. Nothing if the same path would not
/// lead to the same file. It waits for file systems, so it is not for a tracing thread.
std::optional<TraceeRegisters> plan_exec_again(pid_t pid, const TraceeRegisters& at_exec);

}  // namespace hpcsample::tracer
