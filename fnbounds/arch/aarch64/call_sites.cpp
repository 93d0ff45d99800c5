#include "fnbounds/arch/call_sites.hpp"

#include "fnbounds/arch/aarch64/instruction.hpp"

namespace hpcsample::fnbounds {

CallSite call_ending(std::string_view code) {
  const a64::Instruction last = a64::decode(a64::word_at(code, code.size() - a64::kWordBytes));
  if (last.flow != FlowKind::kCall) return {};
  if (!last.is_direct) return {.indirect = true};
  return {.displacement = static_cast<std::int32_t>(last.value - 4)};
}

}  // namespace hpcsample::fnbounds
