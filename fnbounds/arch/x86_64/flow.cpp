#include <algorithm>

#include "decoded.hpp"
#include "fnbounds/arch/loop_code.hpp"

namespace hpcsample::fnbounds {
namespace {

/// A table's load and its bounds check lie this close to the jump.
constexpr std::size_t kNearJump = 12;
/// The table's address may have been put into a register before the loop.
constexpr std::size_t kFarFromJump = 4096;

FlowKind flow_kind(const ZydisDecodedInstruction& found) {
  const bool relative = found.raw.imm[0].is_relative != 0;
  switch (found.mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
      return FlowKind::kPadding;
    case ZYDIS_MNEMONIC_RET:
      return FlowKind::kReturn;
    case ZYDIS_MNEMONIC_INT3:
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_UD2:
      return FlowKind::kTrap;
    case ZYDIS_MNEMONIC_CALL:
      return FlowKind::kCall;
    case ZYDIS_MNEMONIC_JMP:
      if (relative) return FlowKind::kJump;
      return found.raw.modrm.mod == 0 && found.raw.modrm.rm == 5 ? FlowKind::kReturn
                                                                 : FlowKind::kIndirectJump;
    default:
      return relative ? FlowKind::kBranch : FlowKind::kPlain;
  }
}

/// Looks back from a jump, in order of address.
class Lookback {
 public:
  Lookback(Code code, std::span<const Flow> before) : code_(code), before_(before) {}

  /// The nearest of `most` instructions that `accept` takes. A later search goes on from there.
  template <typename Accept>
  std::optional<Decoded> find(std::size_t most, Accept accept) {
    for (; most > 0 && !before_.empty(); --most) {
      const Flow& flow = before_.back();
      before_ = before_.first(before_.size() - 1);
      const auto found = Decoded::from(code_.bytes.substr(flow.address - code_.address));
      end_ = flow.end();
      if (found && accept(*found)) return found;
    }
    return std::nullopt;
  }
  /// Of the instruction last found.
  [[nodiscard]] std::uint64_t end() const { return end_; }

 private:
  Code code_;
  std::span<const Flow> before_;
  std::uint64_t end_ = 0;
};

/// The memory operand that picks an entry of a table.
const ZydisDecodedOperandMem* table_entry(const Decoded& found) {
  const bool is_jump = found.head.mnemonic == ZYDIS_MNEMONIC_JMP;
  const ZydisDecodedOperand& source = found.all[is_jump ? 0 : 1];
  if (source.type != ZYDIS_OPERAND_TYPE_MEMORY) return nullptr;
  const bool loads_address = is_jump || found.head.mnemonic == ZYDIS_MNEMONIC_MOV;
  const bool fits = loads_address
                        ? source.mem.scale == 8
                        : found.head.mnemonic == ZYDIS_MNEMONIC_MOVSXD && source.mem.scale == 4;
  return fits ? &source.mem : nullptr;
}

/// From `cmp $last, index; ja default`.
std::optional<std::uint64_t> checked_entries(Lookback search) {
  const auto branch = search.find(
      kNearJump, [](const Decoded& found) { return flow_kind(found.head) >= FlowKind::kCall; });
  if (!branch || branch->head.mnemonic != ZYDIS_MNEMONIC_JNBE) return std::nullopt;
  const auto check = search.find(
      kNearJump, [](const Decoded& found) { return found.head.mnemonic == ZYDIS_MNEMONIC_CMP; });
  if (!check || check->all[1].type != ZYDIS_OPERAND_TYPE_IMMEDIATE) return std::nullopt;
  const std::uint64_t mask = check->all[0].size == 8 ? 0xff : 0xffffffff;
  return (check->all[1].imm.value.u & mask) + 1;
}

}  // namespace

std::vector<Flow> decode_flow(Code code) {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
  std::vector<Flow> flows;
  for (std::size_t at = 0; at < code.bytes.size(); at += flows.back().length) {
    Flow& flow = flows.emplace_back(Flow{.address = code.address + at});
    ZydisDecodedInstruction found;
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, nullptr, code.bytes.data() + at,
                                                    code.bytes.size() - at, &found))) {
      continue;
    }
    flow.length = found.length;
    flow.kind = flow_kind(found);
    if (found.raw.imm[0].is_relative != 0) flow.target = flow.end() + found.raw.imm[0].value.u;
  }
  return flows;
}

std::optional<JumpTable> find_jump_table(Code code, std::span<const Flow> before) {
  Lookback search(code, before);
  const auto load =
      search.find(kNearJump, [](const Decoded& found) { return table_entry(found) != nullptr; });
  const ZydisDecodedOperandMem* entry = load ? table_entry(*load) : nullptr;
  if (entry == nullptr) return std::nullopt;
  JumpTable table{.address = static_cast<std::uint64_t>(entry->disp.value),
                  .entry_bytes = entry->scale,
                  .is_signed = entry->scale == 4,
                  .entries = checked_entries(search)};
  if (table.is_signed) table.origin = table.address;
  if (entry->base == ZYDIS_REGISTER_NONE) return table;
  const auto base = search.find(kFarFromJump, [&](const Decoded& found) {
    return found.head.mnemonic == ZYDIS_MNEMONIC_LEA && found.register_at(0) == entry->base &&
           found.all[1].mem.base == ZYDIS_REGISTER_RIP;
  });
  if (!base) return std::nullopt;
  table.address += search.end() + base->all[1].mem.disp.value;
  if (table.is_signed) table.origin = table.address;
  return table;
}

}  // namespace hpcsample::fnbounds
