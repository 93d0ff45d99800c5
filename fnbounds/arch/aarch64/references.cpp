#include "fnbounds/arch/references.hpp"

#include "fnbounds/arch/aarch64/address_tracker.hpp"

namespace hpcsample::fnbounds {

std::uint64_t variable_returned_by(Code function) {
  a64::AddressTracker tracker;
  std::uint64_t variable = 0;
  for (std::size_t at = 0; at < function.bytes.size(); at += a64::kWordBytes) {
    const a64::Instruction found = a64::decode(a64::word_at(function.bytes, at));
    if (found.flow == FlowKind::kReturn) return variable;
    const std::uint64_t address = tracker.pass(found, function.address + at);
    if (found.changes(0)) variable = found.access.loads ? address : 0;
  }
  return 0;
}

std::vector<std::uint64_t> far_jump_targets(Code function) {
  std::vector<std::uint64_t> targets;
  for (const Flow& flow : decode_flow(function)) {
    if (flow.kind == FlowKind::kJump) targets.push_back(flow.target);
  }
  return targets;
}

}  // namespace hpcsample::fnbounds
