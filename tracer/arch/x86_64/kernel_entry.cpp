#include "tracer/arch/kernel_entry.hpp"

namespace hpcsample::tracer {

/// The syscall instruction leaves its return address in rcx.
bool may_be_in_syscall(const SampledRegisters& sampled) {
  constexpr std::size_t kSampledRcx = 2;
  constexpr std::size_t kSampledRip = 8;
  return sampled[kSampledRcx] == sampled[kSampledRip];
}

}  // namespace hpcsample::tracer
