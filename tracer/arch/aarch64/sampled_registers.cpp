#include "tracer/arch/sampled_registers.hpp"

namespace hpcsample::tracer {

/// Perf numbers the registers as DWARF does.
unwind::Registers registers_from(const SampledRegisters& sampled) {
  return {sampled, unwind::kAllRegisters};
}

}  // namespace hpcsample::tracer
