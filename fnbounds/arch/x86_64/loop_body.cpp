#include <algorithm>
#include <initializer_list>
#include <map>
#include <set>
#include <tuple>

#include "decoded.hpp"
#include "fnbounds/arch/loop_code.hpp"
#include "fnbounds/arch/streams.hpp"

namespace hpcsample::fnbounds {
namespace {

bool starts_with_any(std::string_view name, std::initializer_list<std::string_view> prefixes) {
  return std::any_of(prefixes.begin(), prefixes.end(),
                     [&](std::string_view prefix) { return name.starts_with(prefix); });
}

/// Without the `v` of AVX.
std::string_view stem_of(const Decoded& found) {
  const std::string_view name = ZydisMnemonicGetString(found.head.mnemonic);
  return name.substr(name.starts_with('v') ? 1 : 0);
}

bool is_simd(ZydisRegister reg) {
  const ZydisRegisterClass kind = ZydisRegisterGetClass(reg);
  return kind == ZYDIS_REGCLASS_XMM || kind == ZYDIS_REGCLASS_YMM || kind == ZYDIS_REGCLASS_ZMM;
}

/// Of its widest vector register; 0 if it has none.
std::uint32_t simd_bits(const Decoded& found) {
  std::uint32_t bits = 0;
  for (const ZydisDecodedOperand& operand : found.operands()) {
    if (operand.type != ZYDIS_OPERAND_TYPE_REGISTER || !is_simd(operand.reg.value)) continue;
    bits = std::max<std::uint32_t>(
        bits, ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, operand.reg.value));
  }
  return bits;
}

/// Null if it neither loads nor stores.
const ZydisDecodedOperand* memory_operand(const Decoded& found) {
  if (found.head.mnemonic == ZYDIS_MNEMONIC_NOP || stem_of(found).starts_with("prefetch")) {
    return nullptr;
  }
  for (const ZydisDecodedOperand& operand : found.operands()) {
    if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY && operand.mem.type != ZYDIS_MEMOP_TYPE_AGEN) {
      return &operand;
    }
  }
  return nullptr;
}

/// Scalar code, too, copies whole registers and flips signs with packed logic. So those count for
/// neither side. True if there is floating-point arithmetic.
bool count_operations(std::span<const Decoded> code, LoopBody& body) {
  Operations floating;
  Operations others;
  for (const Decoded& found : code) {
    const std::string_view stem = stem_of(found);
    if (found.head.mnemonic != ZYDIS_MNEMONIC_NOP) ++body.instructions;
    if (found.head.mnemonic == ZYDIS_MNEMONIC_CALL) ++body.calls;
    if (starts_with_any(stem, {"div", "idiv", "sqrt", "fdiv", "fsqrt"})) ++body.divisions;
    if (starts_with_any(stem, {"gather", "pgather", "scatter", "pscatter"})) ++body.gathers;
    const std::uint32_t bits = simd_bits(found);
    const ZydisDecodedOperand* memory = memory_operand(found);
    if (bits == 0 && starts_with_any(stem, {"fadd", "fsub", "fmul", "fdiv", "fsqrt"})) {
      floating.add(false, 0);
    } else if (bits > 0 &&
               starts_with_any(stem, {"add", "sub", "mul", "div", "sqrt", "rsqrt", "rcp", "min",
                                      "max", "fm", "fnm", "hadd", "hsub", "dp", "cmp", "comi",
                                      "ucomi", "round", "rndscale"})) {
      floating.add(stem[stem.size() - 2] != 's', bits);
    } else if (bits > 0 &&
               starts_with_any(stem, {"padd", "psub", "pmul", "pmadd", "pmin", "pmax", "pcmp",
                                      "pavg", "pabs", "psad", "psll", "psrl", "psra", "pdp"})) {
      others.add(true, bits);
    } else if (memory != nullptr && memory->mem.base != ZYDIS_REGISTER_RSP) {
      others.add(bits > 0 && (memory->size >= 128 || is_simd(memory->mem.index)), bits);
    }
  }
  return note_operations(floating, others, body);
}

/// Has the registers that the loop writes.
using Advances = std::map<ZydisRegister, Advance>;

Advance advance_by(const Decoded& found, const Advances& written) {
  const ZydisDecodedOperand& source = found.all[1];
  const std::int64_t sign = found.head.mnemonic == ZYDIS_MNEMONIC_SUB ? -1 : 1;
  switch (found.head.mnemonic) {
    case ZYDIS_MNEMONIC_INC:
      return {1};
    case ZYDIS_MNEMONIC_DEC:
      return {-1};
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB: {
      if (source.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) return {sign * source.imm.value.s};
      const bool invariant =
          source.type == ZYDIS_OPERAND_TYPE_REGISTER
              ? !written.contains(found.register_at(1))
              : source.mem.base == ZYDIS_REGISTER_RSP && source.mem.index == ZYDIS_REGISTER_NONE;
      return {.at_run_time = invariant, .irregular = !invariant};
    }
    case ZYDIS_MNEMONIC_LEA:
      return {.bytes = source.mem.disp.value,
              .irregular = Decoded::whole(source.mem.base) != found.register_at(0) ||
                           source.mem.index != ZYDIS_REGISTER_NONE};
    default:
      return {.irregular = true};
  }
}

Advances find_advances(std::span<const Decoded> code, bool has_branches) {
  std::multimap<ZydisRegister, const Decoded*> writers;
  Advances advances;
  for (const Decoded& found : code) {
    for (const ZydisDecodedOperand& operand : found.operands()) {
      if (operand.type != ZYDIS_OPERAND_TYPE_REGISTER ||
          (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) == 0) {
        continue;
      }
      const ZydisRegister reg = Decoded::whole(operand.reg.value);
      if (ZydisRegisterGetClass(reg) != ZYDIS_REGCLASS_GPR64 && !is_simd(reg)) continue;
      writers.emplace(reg, &found);
      // Of two updates, an iteration may pass only one.
      const bool is_second = advances.contains(reg);
      advances[reg].irregular = has_branches && is_second;
    }
  }
  for (const auto& [reg, writer] : writers) {
    const Advance step = advance_by(*writer, advances);
    Advance& sum = advances[reg];
    sum = {sum.bytes + step.bytes, sum.at_run_time || step.at_run_time,
           sum.irregular || step.irregular};
  }
  return advances;
}

std::vector<Stream> find_streams(std::span<const Decoded> code, bool has_branches) {
  Advances advances = find_advances(code, has_branches);
  std::map<std::tuple<ZydisRegister, ZydisRegister, int>, Stream> by_address;
  std::map<ZydisRegister, std::int64_t> moved;  // Since the iteration began.
  for (const Decoded& found : code) {
    const ZydisDecodedOperand* operand = memory_operand(found);
    if (operand == nullptr) {
      if (found.register_at(0) != ZYDIS_REGISTER_NONE) {
        moved[found.register_at(0)] += advance_by(found, advances).bytes;
      }
      continue;
    }
    const ZydisDecodedOperandMem& memory = operand->mem;
    const Advance base = advances[Decoded::whole(memory.base)];
    const Advance index = advances[Decoded::whole(memory.index)];
    Stream& stream = by_address[{memory.base, memory.index, memory.scale}];
    stream.advance = {base.bytes + index.bytes * memory.scale,
                      base.at_run_time || index.at_run_time, base.irregular || index.irregular};
    const std::int64_t offset = memory.disp.value + moved[Decoded::whole(memory.base)] +
                                moved[Decoded::whole(memory.index)] * memory.scale;
    const bool stores = (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
    stream.add(offset, operand->size / 8, stores);
  }
  std::vector<Stream> streams;
  streams.reserve(by_address.size());
  for (auto& entry : by_address) streams.push_back(std::move(entry.second));
  return streams;
}

/// `xor` of a register with itself reads nothing.
bool clears_register(const Decoded& found) {
  const std::size_t last = found.head.operand_count_visible - 1;
  return starts_with_any(stem_of(found), {"xorp", "pxor"}) &&
         found.register_at(last) == found.register_at(last - 1);
}

/// `code` is one basic block.
Dependence dependence_through_registers(std::span<const Decoded> code) {
  std::set<ZydisRegister> read_first;
  std::set<ZydisRegister> written;
  std::set<ZydisRegister> more_than_summed;
  for (const Decoded& found : code) {
    if (found.head.meta.category == ZYDIS_CATEGORY_X87_ALU) return Dependence::kUnknown;
    const std::string_view stem = stem_of(found);
    const bool sums = starts_with_any(stem, {"add", "sub", "min", "max", "padd"}) ||
                      stem.find("add231") != std::string_view::npos;
    for (const ZydisDecodedOperand& operand : found.operands()) {
      if (operand.type != ZYDIS_OPERAND_TYPE_REGISTER || !is_simd(operand.reg.value)) continue;
      const ZydisRegister reg = Decoded::whole(operand.reg.value);
      if (!sums || reg != found.register_at(0)) more_than_summed.insert(reg);
      const bool reads = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
      if (reads && !written.contains(reg) && !clears_register(found)) read_first.insert(reg);
    }
    if ((found.all[0].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0) {
      written.insert(found.register_at(0));
    }
  }
  Dependence dependence = Dependence::kNone;
  for (const ZydisRegister reg : read_first) {
    if (!written.contains(reg)) continue;
    if (more_than_summed.contains(reg)) return Dependence::kRecurrence;
    dependence = Dependence::kReduction;
  }
  return dependence;
}

}  // namespace

LoopBody measure_loop(std::span<const Code> blocks, bool innermost) {
  std::vector<Decoded> code;
  for (const Code& block : blocks) {
    std::string_view rest = block.bytes;
    while (const auto found = Decoded::from(rest)) {
      code.push_back(*found);
      rest.remove_prefix(found->head.length);
    }
  }
  LoopBody body;
  const bool is_floating = count_operations(code, body);
  // A call may change any register.
  if (!innermost || body.calls > 0) return body;
  const auto branches = std::count_if(code.begin(), code.end(), [](const Decoded& found) {
    return found.head.meta.category == ZYDIS_CATEGORY_COND_BR;
  });
  const std::vector<Stream> streams = find_streams(code, branches > 1);
  for (const Stream& stream : streams) count_accesses(stream, body);
  if (branches > 1 || !is_floating) return body;
  body.dependence = std::any_of(streams.begin(), streams.end(), feeds_itself)
                        ? Dependence::kRecurrence
                        : dependence_through_registers(code);
  return body;
}

}  // namespace hpcsample::fnbounds
