#include "unwind/cfi_rules.hpp"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <cstdlib>
#include <memory>
#include <span>
#include <vector>

#include "fnbounds/elf_file.hpp"

namespace hpcsample::unwind {
namespace {

/// `base + offset`, then perhaps a load, then `addend`.
struct Folded {
  std::uint8_t base = kCfa;
  std::int64_t offset = 0;
  bool load = false;
  std::int64_t addend = 0;
  bool is_value = false;  ///< Otherwise it is the address of the value.
};

bool fits(std::int64_t value) { return value == static_cast<std::int32_t>(value); }

/// Nothing if the expression does not have that shape.
std::optional<Folded> fold(std::span<const Dwarf_Op> ops) {
  Folded folded;
  for (const Dwarf_Op& op : ops) {
    std::optional<std::uint64_t> base;
    if (op.atom >= DW_OP_breg0 && op.atom <= DW_OP_breg31) {
      base = op.atom - DW_OP_breg0;
      folded = {.offset = static_cast<std::int64_t>(op.number)};
    } else if (op.atom == DW_OP_bregx || op.atom == DW_OP_regx) {
      base = op.number;
      folded = {.offset = op.atom == DW_OP_bregx ? static_cast<std::int64_t>(op.number2) : 0,
                .is_value = op.atom == DW_OP_regx};
    } else if (op.atom == DW_OP_plus_uconst && fits(static_cast<std::int64_t>(op.number))) {
      (folded.load ? folded.addend : folded.offset) += static_cast<std::int64_t>(op.number);
    } else if (op.atom == DW_OP_deref && !folded.load) {
      folded.load = true;
    } else if (op.atom == DW_OP_stack_value) {
      folded.is_value = true;
    } else if (op.atom != DW_OP_call_frame_cfa) {
      return std::nullopt;
    }
    if (base >= kRegisterCount || !fits(folded.offset) || !fits(folded.addend)) return std::nullopt;
    if (base) folded.base = static_cast<std::uint8_t>(*base);
  }
  return folded;
}

/// `base + offset + granules * the length of a vector`, in any order and grouping.
struct Scaled {
  std::optional<std::uint8_t> base;
  std::int64_t offset = 0;
  std::int64_t granules = 0;

  [[nodiscard]] bool is_constant() const { return !base && granules == 0; }
};

std::optional<Scaled> scaled_operand(const Dwarf_Op& op) {
  const auto number = static_cast<std::int64_t>(op.number);
  if (op.atom >= DW_OP_lit0 && op.atom <= DW_OP_lit31)
    return Scaled{.offset = op.atom - DW_OP_lit0};
  if (op.atom >= DW_OP_const1u && op.atom <= DW_OP_consts) return Scaled{.offset = number};
  if (op.atom >= DW_OP_breg0 && op.atom <= DW_OP_breg31)
    return Scaled{op.atom - DW_OP_breg0, number};
  if (op.atom != DW_OP_bregx || op.number != kVectorLengthColumn) return std::nullopt;
  return Scaled{.offset = static_cast<std::int64_t>(op.number2), .granules = 1};
}

/// Nothing if the expression does not have that shape.
std::optional<Scaled> fold_scaled(std::span<const Dwarf_Op> ops) {
  std::vector<Scaled> stack;
  for (const Dwarf_Op& op : ops) {
    std::optional<Scaled> top = scaled_operand(op);
    if (op.atom == DW_OP_plus_uconst && fits(static_cast<std::int64_t>(op.number))) {
      stack.push_back({.offset = static_cast<std::int64_t>(op.number)});
    }
    if (!top && stack.size() >= 2) {
      Scaled a = stack[stack.size() - 2];
      Scaled b = stack.back();
      stack.resize(stack.size() - 2);
      if (a.is_constant()) std::swap(a, b);
      if (op.atom == DW_OP_mul && !a.base && b.is_constant()) {
        top = {std::nullopt, a.offset * b.offset, a.granules * b.offset};
      } else if ((op.atom == DW_OP_plus || op.atom == DW_OP_plus_uconst) && !(a.base && b.base)) {
        top = {a.base ? a.base : b.base, a.offset + b.offset, a.granules + b.granules};
      }
    }
    if (!top || !fits(top->offset) || !fits(top->granules)) return std::nullopt;
    stack.push_back(*top);
  }
  return stack.size() == 1 ? std::optional(stack[0]) : std::nullopt;
}

/// False if the expression for the CFA is beyond a Rule.
bool set_frame_address(std::span<const Dwarf_Op> ops, Rule& rule) {
  if (const auto cfa = fold(ops); cfa && cfa->base != kCfa) {
    rule.cfa = {cfa->base, cfa->load, static_cast<std::int32_t>(cfa->offset)};
    rule.cfa_addend = static_cast<std::int32_t>(cfa->addend);
    return true;
  }
  const auto scaled = kHasScalableFrames ? fold_scaled(ops) : std::nullopt;
  if (!scaled || !scaled->base || scaled->granules == 0) return false;
  rule.cfa = {*scaled->base, false, static_cast<std::int32_t>(scaled->offset)};
  rule.cfa_granules = static_cast<std::int32_t>(scaled->granules);
  return true;
}

/// False if the register's rule is beyond a Rule.
bool add_register(Dwarf_Frame* frame, int column, unsigned target, Rule& rule) {
  Dwarf_Op storage[3];
  Dwarf_Op* ops = nullptr;
  std::size_t count = 0;
  if (dwarf_frame_register(frame, column, storage, &ops, &count) != 0) return false;
  if (count == 0) {
    // libdw cannot tell "undefined" from "not mentioned", so other registers follow the ABI.
    if (target != kPc) return true;
    if (ops != nullptr) {
      rule.kind = Rule::Kind::kBase;
    } else if (column != kPc && static_cast<unsigned>(column) < kRegisterCount) {
      rule.save(kPc, {static_cast<std::uint8_t>(column), false, 0});  // Still in a link register.
    } else {
      rule.kind = Rule::Kind::kNone;
    }
    return true;
  }
  if (target != kPc && count == 1 && ops->atom == DW_OP_regx && ops->number >= kRegisterCount) {
    rule.kept &= ~bit(target);  // It was moved to a vector register, and walks have none.
    return true;
  }
  const auto folded = fold({ops, count});
  if (!folded || folded->addend != 0 || (folded->load && !folded->is_value)) return false;
  const bool restates_cfa =
      folded->base == kCfa && folded->is_value && !folded->load && folded->offset == 0;
  if (target == kSp && restates_cfa) return true;
  rule.save(target, {folded->base, folded->load || !folded->is_value,
                     static_cast<std::int32_t>(folded->offset)});
  return true;
}

Rule rule_from_frame(Dwarf_Frame* frame) {
  Rule rule{.kind = Rule::Kind::kStep, .kept = kCalleeSaved};
  const int return_column = dwarf_frame_info(frame, nullptr, nullptr, &rule.interrupts);
  if (return_column < 0) return {};
  const Rule general{.kind = Rule::Kind::kGeneral, .interrupts = rule.interrupts};
  if (!add_register(frame, return_column, kPc, rule)) return general;
  if (rule.kind != Rule::Kind::kStep) return {.kind = rule.kind};

  Dwarf_Op* ops = nullptr;
  std::size_t count = 0;
  if (dwarf_frame_cfa(frame, &ops, &count) != 0 || count == 0) return {};
  if (!set_frame_address({ops, count}, rule)) return general;

  for (unsigned index = 0; index < kRegisterCount; ++index) {
    // The call has overwritten the caller's link register.
    if (index == kPc || (static_cast<int>(index) == return_column && !rule.interrupts)) continue;
    if (!add_register(frame, static_cast<int>(index), index, rule)) return general;
  }
  return rule;
}

}  // namespace

CfiRules::CfiRules(std::string& image) {
  if (image.empty()) return;
  fnbounds::initialise_libelf();
  elf_ = elf_memory(image.data(), image.size());
  if (elf_ != nullptr) cfi_ = dwarf_getcfi_elf(elf_);
}

CfiRules::~CfiRules() {
  if (cfi_ != nullptr) dwarf_cfi_end(cfi_);
  elf_end(elf_);
}

Rule CfiRules::at(LinkAddr address) {
  Dwarf_Frame* frame = nullptr;
  if (cfi_ == nullptr || dwarf_cfi_addrframe(cfi_, raw(address), &frame) != 0) return {};
  const std::unique_ptr<Dwarf_Frame, decltype(&std::free)> owner(frame, &std::free);
  return rule_from_frame(frame);
}

}  // namespace hpcsample::unwind
