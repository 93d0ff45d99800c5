#pragma once

#include "tracer/arch/sampled_registers.hpp"

namespace hpcsample::tracer {

/// For a perf sample that fell into the kernel. If this is false, the thread did not get there by a
/// system call, which mostly leaves a page fault.
bool may_be_in_syscall(const SampledRegisters& sampled);

}  // namespace hpcsample::tracer
