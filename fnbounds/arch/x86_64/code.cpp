#include "fnbounds/arch/code.hpp"

#include <Zydis/Zydis.h>

#include <algorithm>

#include "fnbounds/base/bytes.hpp"

namespace hpcsample::fnbounds {
namespace {

/// What one instruction says about where functions begin and end.
struct Swept {
  enum Kind : std::uint8_t { kPlain, kPadding, kCall, kBranch, kJump, kIndirectJump, kStop };

  Kind kind = kStop;
  std::uint8_t length = 1;
  std::uint64_t target = 0;  ///< Where it goes, or an address that it mentions.
};

class Sweeper {
 public:
  explicit Sweeper(bool absolute) : absolute_(absolute) {
    ZydisDecoderInit(&decoder_, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecoderEnableMode(&decoder_, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
  }

  [[nodiscard]] Swept decode(Code code, std::uint64_t offset) const {
    const std::string_view bytes = code.bytes.substr(offset);
    if (bytes[0] == '\0' && (bytes.size() == 1 || bytes[1] == '\0')) {
      return {Swept::kPadding, static_cast<std::uint8_t>(std::min<std::size_t>(bytes.size(), 2))};
    }
    ZydisDecodedInstruction found;
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder_, nullptr, bytes.data(), bytes.size(),
                                                    &found))) {
      return {};
    }
    const std::uint64_t next = code.address + offset + found.length;
    const bool relative = found.raw.imm[0].is_relative != 0;
    const bool rip_based = found.raw.modrm.mod == 0 && found.raw.modrm.rm == 5;
    const std::uint64_t target = relative ? next + found.raw.imm[0].value.u : 0;
    switch (found.mnemonic) {
      case ZYDIS_MNEMONIC_NOP:
      case ZYDIS_MNEMONIC_INT3:
        return {Swept::kPadding, found.length};
      case ZYDIS_MNEMONIC_RET:
      case ZYDIS_MNEMONIC_HLT:
      case ZYDIS_MNEMONIC_UD2:
        return {Swept::kStop, found.length};
      case ZYDIS_MNEMONIC_CALL:
        return {Swept::kCall, found.length, target};
      case ZYDIS_MNEMONIC_JMP:
        if (relative) return {Swept::kJump, found.length, target};
        return {rip_based ? Swept::kStop : Swept::kIndirectJump, found.length};
      case ZYDIS_MNEMONIC_LEA:
        return {Swept::kPlain, found.length, rip_based ? next + found.raw.disp.value : 0};
      case ZYDIS_MNEMONIC_MOV:
        return {Swept::kPlain, found.length, absolute_ ? found.raw.imm[0].value.u : 0};
      default:
        return {relative ? Swept::kBranch : Swept::kPlain, found.length, target};
    }
  }

 private:
  ZydisDecoder decoder_{};
  bool absolute_;
};

bool holds(std::span<const std::uint64_t> sorted, std::uint64_t value) {
  return std::binary_search(sorted.begin(), sorted.end(), value);
}

/// Both are ascending.
struct Targets {
  std::vector<std::uint64_t> referenced;  ///< Addresses that the code calls or takes.
  std::vector<std::uint64_t> jumped_to;
};

Targets collect_targets(const Sweeper& sweeper, std::span<const Code> gaps) {
  Targets targets;
  for (const Code& gap : gaps) {
    for (std::uint64_t at = 0; at < gap.bytes.size();) {
      const Swept found = sweeper.decode(gap, at);
      const bool refers = found.kind == Swept::kCall || found.kind == Swept::kPlain;
      if (found.target >= gaps.front().address) {
        (refers ? targets.referenced : targets.jumped_to).push_back(found.target);
      }
      at += found.length;
    }
  }
  std::sort(targets.referenced.begin(), targets.referenced.end());
  std::sort(targets.jumped_to.begin(), targets.jumped_to.end());
  return targets;
}

/// Cuts a gap where control cannot fall through, if the next instruction is referenced, or if it
/// is aligned and nothing before it can lead there.
void split_gap(const Sweeper& sweeper, Code gap, std::span<const std::uint64_t> known_starts,
               const Targets& targets, std::vector<AddressRange>& functions) {
  const std::vector<std::uint64_t>& referenced = targets.referenced;
  bool open = false;
  bool has_switch = false;
  std::uint64_t reach = 0;
  Swept::Kind previous = Swept::kStop;
  for (std::uint64_t at = 0; at < gap.bytes.size();) {
    const std::uint64_t address = gap.address + at;
    const Swept found = sweeper.decode(gap, at);
    at += found.length;
    const bool known = holds(known_starts, address);
    if (found.kind == Swept::kPadding && !known) continue;

    // Padding that aligns no loop shows that the call before it does not return.
    const bool ended =
        previous >= Swept::kJump || (previous == Swept::kCall && functions.back().end < address &&
                                     !holds(targets.jumped_to, address));
    const bool unreachable = ended && !has_switch && reach < address && address % 16 == 0;
    if (!open || known || unreachable ||
        ((ended || previous == Swept::kCall) && holds(referenced, address))) {
      functions.push_back({address, address});
      open = true;
      has_switch = false;
      reach = 0;
    }
    functions.back().end = gap.address + at;
    const bool jumps = found.kind == Swept::kBranch || found.kind == Swept::kJump;
    if (jumps && !holds(referenced, found.target) && !holds(known_starts, found.target)) {
      reach = std::max(reach, found.target);
    }
    has_switch = has_switch || found.kind == Swept::kIndirectJump;
    previous = found.kind;
  }
}

/// The GOT entry behind the first `jmp *slot(%rip)`, or 0.
std::uint64_t jump_slot(Code stub) {
  const Sweeper sweeper(false);
  for (std::uint64_t at = 0; at < stub.bytes.size();) {
    const Swept found = sweeper.decode(stub, at);
    at += found.length;
    if (found.kind != Swept::kStop || found.length < 6) continue;
    return stub.address + at + load<std::int32_t>(stub.bytes, at - 4).value_or(0);
  }
  return 0;
}

}  // namespace

std::vector<Stub> split_stubs(Code section) {
  using namespace std::string_view_literals;
  const std::string_view bytes = section.bytes;
  std::vector<Stub> stubs;
  // A header pushes a GOT entry. mold's, which first pushes r11, is twice as long.
  std::uint64_t at = 0;
  if (bytes.starts_with("\xff\x35"sv)) at = 16;
  if (bytes.starts_with("\xf3\x0f\x1e\xfa\x41\x53"sv)) at = 32;
  at = std::min<std::uint64_t>(at, bytes.size());
  if (at != 0) stubs.push_back({{section.address, section.address + at}, 0, true});

  const std::string_view first = slice(bytes, at, 16);
  const bool compact = first.starts_with("\xff\x25"sv) &&
                       (slice(first, 6, 2) == "\x66\x90"sv || slice(first, 8, 2) == "\xff\x25"sv);
  for (const std::uint64_t stride = compact ? 8 : 16; at < bytes.size(); at += stride) {
    const Code stub{section.address + at, bytes.substr(at, stride)};
    stubs.push_back({{stub.address, stub.address + stub.bytes.size()}, jump_slot(stub), false});
  }
  return stubs;
}

std::vector<AddressRange> discover_functions(std::span<const Code> gaps,
                                             std::span<const std::uint64_t> known_starts,
                                             bool absolute) {
  const Sweeper sweeper(absolute);
  const Targets targets = collect_targets(sweeper, gaps);
  std::vector<AddressRange> functions;
  for (const Code& gap : gaps) split_gap(sweeper, gap, known_starts, targets, functions);
  return functions;
}

}  // namespace hpcsample::fnbounds
