#include "tracer/arch/kernel_entry.hpp"

namespace hpcsample::tracer {

/// The only sign of a system call is its number in x8.
bool may_be_in_syscall(const SampledRegisters& sampled) {
  constexpr std::uint64_t kAboveAllSyscalls = 1024;
  return sampled[8] < kAboveAllSyscalls;
}

}  // namespace hpcsample::tracer
