#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "native_tracee.hpp"
#include "unwind/arch/registers.hpp"

namespace hpcsample::tracer {

/// The registers in a perf sample, in the order of the bits of kSampledRegisterMask.
using SampledRegisters = std::array<std::uint64_t, std::popcount(kSampledRegisterMask)>;

unwind::Registers registers_from(const SampledRegisters& sampled);

}  // namespace hpcsample::tracer
