#include "fnbounds/arch/aarch64/address_tracker.hpp"
#include "fnbounds/arch/loop_code.hpp"

namespace hpcsample::fnbounds {
namespace {

/// A table's load and its bounds check lie this close to the jump.
constexpr std::size_t kNearJump = 12;
/// The table's address may have been put into a register before the loop.
constexpr std::size_t kFarFromJump = 4096;

/// Looks back from a jump, in order of address. Instructions go by their index in the code.
class Lookback {
 public:
  explicit Lookback(Code code) : code_(code) {}

  [[nodiscard]] a64::Word word(std::size_t index) const {
    return a64::word_at(code_.bytes, index * a64::kWordBytes);
  }
  [[nodiscard]] a64::Instruction at(std::size_t index) const { return a64::decode(word(index)); }

  /// The nearest of `most` instructions before `index` that `accept` takes.
  template <typename Accept>
  [[nodiscard]] std::optional<std::size_t> find(std::size_t index, std::size_t most,
                                                Accept accept) const {
    while (index-- > 0 && most-- > 0) {
      if (accept(at(index))) return index;
    }
    return std::nullopt;
  }

  /// The address that was last put into a register before `index`; 0 if none is found. Epilogues
  /// that lie between are on other paths, so their loads do not count.
  [[nodiscard]] std::uint64_t address_in(std::uint8_t reg, std::size_t index) const {
    const auto setter =
        find(index, kFarFromJump, [&](const a64::Instruction& each) { return each.target == reg; });
    if (!setter) return 0;
    const a64::Instruction found = at(*setter);
    if (found.effect != a64::Instruction::Effect::kAdd) {
      return found.address_from(code_.address + *setter * a64::kWordBytes);
    }
    const auto page = find(*setter, kFarFromJump, [&](const a64::Instruction& each) {
      return each.target == found.source;
    });
    const std::uint64_t base =
        page ? at(*page).address_from(code_.address + *page * a64::kWordBytes) : 0;
    return base != 0 ? base + found.value : 0;
  }

  /// From `cmp index, #last; b.hi default`.
  [[nodiscard]] std::optional<std::uint64_t> checked_entries(std::size_t load) const {
    const auto branch = find(
        load, kNearJump, [](const a64::Instruction& each) { return each.flow >= FlowKind::kCall; });
    if (!branch || !a64::matches(word(*branch), 0xff00001f, 0x54000008)) return std::nullopt;
    const a64::Word check = word(*branch - 1);
    if (!a64::matches(check, 0x7fc0001f, 0x7100001f)) return std::nullopt;
    return a64::field(check, 10, 12) + 1;
  }

 private:
  Code code_;
};

}  // namespace

std::vector<Flow> decode_flow(Code code) {
  constexpr std::uint8_t kOfStubs = 17;
  std::vector<Flow> flows;
  for (std::size_t at = 0; at + a64::kWordBytes <= code.bytes.size(); at += a64::kWordBytes) {
    const a64::Instruction found = a64::decode(a64::word_at(code.bytes, at));
    const std::uint64_t address = code.address + at;
    const bool leaves = found.flow == FlowKind::kIndirectJump && found.source == kOfStubs;
    flows.push_back({address, found.is_direct ? found.address_from(address) : 0, a64::kWordBytes,
                     leaves ? FlowKind::kReturn : found.flow});
  }
  return flows;
}

std::optional<JumpTable> find_jump_table(Code code, std::span<const Flow> before) {
  const Lookback search(code);
  const auto writer_of = [&](std::uint8_t reg, std::size_t index) {
    return search.find(index, kNearJump,
                       [&](const a64::Instruction& each) { return each.changes(reg); });
  };
  const auto last = writer_of(search.at(before.size() - 1).source, before.size() - 1);
  if (!last) return std::nullopt;
  const a64::Instruction sum = search.at(*last);
  const bool is_relative = sum.effect == a64::Instruction::Effect::kAddRegister && sum.value > 0;
  const auto load = is_relative ? writer_of(sum.second, *last) : last;
  if (!load) return std::nullopt;
  const a64::Access entry = search.at(*load).access;
  if (!entry.loads || entry.index == a64::kNoRegister || entry.bytes > 8) return std::nullopt;
  JumpTable table{.address = search.address_in(entry.base, *load),
                  .entry_bytes = static_cast<std::uint8_t>(entry.bytes),
                  .entries = search.checked_entries(*load)};
  if (is_relative) {
    const bool extends_sign = a64::matches(search.word(*last), 0x00208000, 0x00208000);
    table.is_signed = entry.is_signed || extends_sign;
    table.scale = static_cast<std::uint8_t>(sum.value);
    table.origin = search.address_in(sum.source, *last);
  }
  if (table.address == 0 || (is_relative && table.origin == 0)) return std::nullopt;
  return table;
}

}  // namespace hpcsample::fnbounds
