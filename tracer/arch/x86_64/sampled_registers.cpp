#include "tracer/arch/sampled_registers.hpp"

namespace hpcsample::tracer {

unwind::Registers registers_from(const SampledRegisters& sampled) {
  using enum unwind::Register;
  constexpr std::array kOrder = {kRax, kRbx, kRcx, kRdx, kRsi, kRdi, kRbp, kRsp, kRip,
                                 kR8,  kR9,  kR10, kR11, kR12, kR13, kR14, kR15};
  static_assert(kOrder.size() == std::tuple_size_v<SampledRegisters>);
  unwind::Registers registers;
  for (std::size_t index = 0; index < kOrder.size(); ++index) {
    registers.set(kOrder[index], sampled[index]);
  }
  return registers;
}

}  // namespace hpcsample::tracer
