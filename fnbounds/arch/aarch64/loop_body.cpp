#include <array>
#include <map>
#include <tuple>

#include "fnbounds/arch/aarch64/arithmetic.hpp"
#include "fnbounds/arch/loop_code.hpp"
#include "fnbounds/arch/streams.hpp"

namespace hpcsample::fnbounds {
namespace {

using a64::kNoRegister;

struct Decoded {
  a64::Instruction general;
  a64::Arithmetic arithmetic;
};

/// In bytes, what the offset and the size of `access` count.
std::int64_t unit_of(const a64::Access& access) {
  return access.is_scalable ? std::int64_t{8} * a64::default_vector_granules() : 1;
}

/// True if there is floating-point arithmetic.
bool count_operations(std::span<const Decoded> code, LoopBody& body) {
  Operations floating;
  Operations others;
  for (const auto& [general, arithmetic] : code) {
    const a64::Access& access = general.access;
    if (general.flow != FlowKind::kPadding) ++body.instructions;
    if (general.flow == FlowKind::kCall) ++body.calls;
    if (arithmetic.divides) ++body.divisions;
    if (access.is_gather) ++body.gathers;
    if (arithmetic.kind == a64::Arithmetic::Kind::kFloating) {
      floating.add(arithmetic.bits > 0, arithmetic.bits);
    } else if (arithmetic.kind == a64::Arithmetic::Kind::kInteger) {
      others.add(arithmetic.bits > 0, arithmetic.bits);
    } else if (access.bytes > 0 && access.base != a64::kStackPointer) {
      others.add(access.is_vector, access.is_scalable ? 8 * unit_of(access) : 128);
    }
  }
  return note_operations(floating, others, body);
}

/// For each general register, and none for kNoRegister.
using Advances = std::array<Advance, kNoRegister + 1>;

/// How a register advances to which the register `step` is added.
Advance advance_by_register(std::uint8_t step, std::uint32_t written) {
  const bool invariant = step == kNoRegister || (written >> step & 1) == 0;
  return {.at_run_time = invariant, .irregular = !invariant};
}

Advance advance_of(std::uint8_t reg, const a64::Instruction& writer, std::uint32_t written) {
  using Effect = a64::Instruction::Effect;
  const a64::Access& access = writer.access;
  if (reg == access.base && reg != access.first && reg != access.second) {
    return access.step == kNoRegister ? Advance{access.writeback}
                                      : advance_by_register(access.step, written);
  }
  if (writer.effect == Effect::kAddRegister && (reg == writer.source || reg == writer.second)) {
    return advance_by_register(reg == writer.source ? writer.second : writer.source, written);
  }
  if (reg == writer.source && writer.effect == Effect::kAdd) return {writer.value};
  if (reg == writer.source && writer.effect == Effect::kAddGranules) {
    return {writer.value * a64::default_vector_granules()};
  }
  return {.irregular = true};
}

std::uint32_t registers_written(std::span<const Decoded> code) {
  std::uint32_t written = 0;
  for (const Decoded& found : code) written |= found.general.writes;
  return written;
}

Advance sum_of(Advance a, Advance b, std::int64_t factor) {
  return {a.bytes + b.bytes * factor, a.at_run_time || b.at_run_time, a.irregular || b.irregular};
}

/// Addressing is too plain to hold every sum, so compilers form some anew in each iteration.
void pass_on_advance(const a64::Instruction& found, Advances& advances) {
  using Effect = a64::Instruction::Effect;
  if (found.target == kNoRegister || found.target == found.source || found.target == found.second) {
    return;
  }
  if (found.effect == Effect::kAdd || found.effect == Effect::kAddGranules) {
    advances[found.target] = advances[found.source];
  } else if (found.effect == Effect::kAddRegister) {
    advances[found.target] = sum_of(advances[found.source], advances[found.second], found.value);
  } else {
    const bool fixed = found.effect == Effect::kPage || found.effect == Effect::kAddress;
    advances[found.target] = {.irregular = !fixed};
  }
}

Advances find_advances(std::span<const Decoded> code, bool has_branches) {
  const std::uint32_t written = registers_written(code);
  Advances advances;
  std::uint32_t seen = 0;
  for (const auto& [found, arithmetic] : code) {
    for (std::uint8_t reg = 0; reg < kNoRegister; ++reg) {
      if (!found.changes(reg)) continue;
      advances[reg] = sum_of(advances[reg], advance_of(reg, found, written), 1);
      // Of two updates, an iteration may pass only one.
      if (has_branches && (seen >> reg & 1) != 0) advances[reg].irregular = true;
    }
    seen |= found.writes;
  }
  return advances;
}

std::vector<Stream> find_streams(std::span<const Decoded> code, bool has_branches) {
  const Advances own = find_advances(code, has_branches);
  Advances advances = own;
  const std::uint32_t written = registers_written(code);
  std::map<std::tuple<int, int, int>, Stream> by_address;
  std::array<std::int64_t, kNoRegister + 1> moved{};  // Since the iteration began.
  for (const auto& [found, arithmetic] : code) {
    const a64::Access& access = found.access;
    if (access.bytes > 0) {
      Stream& stream =
          by_address[{access.base, access.is_gather ? -1 : access.index, access.shift}];
      const std::int64_t scale = std::int64_t{1} << access.shift;
      stream.advance = sum_of(advances[access.base], advances[access.index], scale);
      // An SVE loop steps its index by the length of a vector, which it may keep in a register.
      if (access.is_scalable && stream.advance.at_run_time && !advances[access.base].at_run_time) {
        stream.advance = {access.bytes * unit_of(access), false, stream.advance.irregular};
      }
      stream.advance.irregular = stream.advance.irregular || access.is_gather;
      stream.add(access.offset * unit_of(access) + moved[access.base] + moved[access.index] * scale,
                 access.bytes * unit_of(access), !access.loads);
    }
    for (std::uint8_t reg = 0; reg < kNoRegister; ++reg) {
      if (!found.changes(reg)) continue;
      const Advance step = advance_of(reg, found, written);
      moved[reg] += step.bytes;
      if (step.irregular && (reg != found.target || reg == found.source || reg == found.second)) {
        advances[reg] = step;
      }
    }
    pass_on_advance(found, advances);
  }
  std::vector<Stream> streams;
  streams.reserve(by_address.size());
  for (auto& entry : by_address) streams.push_back(std::move(entry.second));
  return streams;
}

/// `code` is one basic block.
Dependence dependence_through_registers(std::span<const Decoded> code) {
  std::uint32_t read_first = 0;
  std::uint32_t written = 0;
  std::uint32_t more_than_summed = 0;
  for (const auto& [general, arithmetic] : code) {
    const a64::Access& access = general.access;
    const std::uint32_t reads = arithmetic.reads | (access.loads ? 0 : access.vectors);
    const std::uint32_t writes = arithmetic.writes | (access.loads ? access.vectors : 0);
    more_than_summed |= (reads | writes) & ~(arithmetic.sums & writes);
    read_first |= reads & ~written;
    written |= writes;
  }
  const std::uint32_t carried = read_first & written;
  if ((carried & more_than_summed) != 0) return Dependence::kRecurrence;
  return carried != 0 ? Dependence::kReduction : Dependence::kNone;
}

}  // namespace

LoopBody measure_loop(std::span<const Code> blocks, bool innermost) {
  std::vector<Decoded> code;
  for (const Code& block : blocks) {
    for (std::size_t at = 0; at < block.bytes.size(); at += a64::kWordBytes) {
      const a64::Word word = a64::word_at(block.bytes, at);
      code.push_back({a64::decode(word), a64::decode_arithmetic(word)});
    }
  }
  LoopBody body;
  const bool is_floating = count_operations(code, body);
  // A call may change any register.
  if (!innermost || body.calls > 0) return body;
  const auto branches = std::count_if(code.begin(), code.end(), [](const Decoded& found) {
    return found.general.flow == FlowKind::kBranch;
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
