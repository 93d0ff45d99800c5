#include "fnbounds/arch/code.hpp"

#include <algorithm>

#include "fnbounds/arch/aarch64/address_tracker.hpp"

namespace hpcsample::fnbounds {
namespace {

using a64::kWordBytes;

bool holds(std::span<const std::uint64_t> sorted, std::uint64_t value) {
  return std::binary_search(sorted.begin(), sorted.end(), value);
}

bool is_filler(a64::Word word) { return word == 0 || word == a64::kNop; }

/// `bti c`, `paciasp` or `pacibsp`, which only a function begins with.
bool marks_entry(a64::Word word) {
  return word == 0xd503245f || a64::matches(word, 0xffffffbf, 0xd503233f);
}

/// Both are ascending.
struct Targets {
  std::vector<std::uint64_t> referenced;  ///< Addresses that the code calls or takes.
  std::vector<std::uint64_t> jumped_to;
};

Targets collect_targets(std::span<const Code> gaps) {
  Targets targets;
  for (const Code& gap : gaps) {
    a64::AddressTracker tracker;
    for (std::uint64_t at = -gap.address % kWordBytes; at < gap.bytes.size(); at += kWordBytes) {
      const a64::Instruction found = a64::decode(a64::word_at(gap.bytes, at));
      const std::uint64_t taken = tracker.pass(found, gap.address + at);
      if (found.is_direct) {
        (found.flow == FlowKind::kCall ? targets.referenced : targets.jumped_to)
            .push_back(found.address_from(gap.address + at));
      } else if (taken != 0 && found.effect == a64::Instruction::Effect::kAdd) {
        // A lone `adr` more often names the start of a switch's cases, or a literal.
        targets.referenced.push_back(taken);
      }
    }
  }
  std::sort(targets.referenced.begin(), targets.referenced.end());
  std::sort(targets.jumped_to.begin(), targets.jumped_to.end());
  return targets;
}

/// Cuts a gap where control cannot fall through, if the next instruction is referenced or nothing
/// before it can lead there.
void split_gap(Code gap, std::span<const std::uint64_t> known_starts, const Targets& targets,
               std::vector<AddressRange>& functions) {
  bool open = false;
  bool has_switch = false;
  std::uint64_t reach = 0;
  a64::Instruction previous{.flow = FlowKind::kTrap};
  for (std::uint64_t at = -gap.address % kWordBytes; at + kWordBytes <= gap.bytes.size();
       at += kWordBytes) {
    const std::uint64_t address = gap.address + at;
    const a64::Word word = a64::word_at(gap.bytes, at);
    const bool known = holds(known_starts, address);
    if (is_filler(word) && !known) continue;

    const bool after_call = previous.flow == FlowKind::kCall;
    // Padding that aligns no loop shows that the call before it does not return.
    const bool ended =
        previous.flow >= FlowKind::kJump ||
        (after_call && functions.back().end < address && !holds(targets.jumped_to, address));
    const bool unreachable = ended && reach < address && (!has_switch || marks_entry(word));
    if (!open || known || unreachable ||
        ((ended || after_call) && holds(targets.referenced, address))) {
      functions.push_back({address, address});
      open = true;
      has_switch = false;
      reach = 0;
    }
    functions.back().end = address + kWordBytes;
    const a64::Instruction found = a64::decode(word);
    const std::uint64_t target = found.address_from(address);
    const bool jumps = found.flow == FlowKind::kBranch || found.flow == FlowKind::kJump;
    if (jumps && target - gap.address < gap.bytes.size() && !holds(targets.referenced, target) &&
        !holds(known_starts, target)) {
      reach = std::max(reach, target);
    }
    has_switch = has_switch || a64::is_table_jump(previous, found);
    previous = found;
  }
}

}  // namespace

std::vector<Stub> split_stubs(Code section) {
  constexpr a64::Word kHeadersPush = 0xa9bf7bf0;  // stp x16, x30, [sp, #-16]!
  std::vector<Stub> stubs;
  a64::AddressTracker tracker;
  bool ended = true;
  for (std::uint64_t at = 0; at + kWordBytes <= section.bytes.size(); at += kWordBytes) {
    const std::uint64_t address = section.address + at;
    const a64::Word word = a64::word_at(section.bytes, at);
    const a64::Instruction found = a64::decode(word);
    const bool fills = found.flow == FlowKind::kPadding || found.flow == FlowKind::kTrap;
    if (stubs.empty() || (ended && !fills)) {
      stubs.push_back({{address, address}, 0, false});
      ended = false;
    }
    Stub& stub = stubs.back();
    stub.range.end = address + kWordBytes;
    stub.is_header = stub.is_header || word == kHeadersPush;
    const std::uint64_t accessed = tracker.pass(found, address);
    if (found.access.loads && !stub.is_header) stub.slot = accessed;
    ended = ended || found.flow == FlowKind::kIndirectJump;
  }
  return stubs;
}

std::vector<AddressRange> discover_functions(std::span<const Code> gaps,
                                             std::span<const std::uint64_t> known_starts,
                                             bool /*absolute*/) {
  const Targets targets = collect_targets(gaps);
  std::vector<AddressRange> functions;
  for (const Code& gap : gaps) split_gap(gap, known_starts, targets, functions);
  return functions;
}

}  // namespace hpcsample::fnbounds
