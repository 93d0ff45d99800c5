#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <unordered_set>

#include "fnbounds/base/call_path.hpp"
#include "unwind/arch/registers.hpp"
#include "unwind/memory.hpp"

namespace hpcsample::unwind {

/// Stands for the canonical frame address, the caller's stack pointer, where a register may.
inline constexpr std::uint8_t kCfa = kRegisterCount;

/// `base + offset`, or with `load` the word stored there.
struct Location {
  std::uint8_t base = kCfa;
  bool load = false;
  std::int32_t offset = 0;

  friend bool operator==(const Location&, const Location&) = default;
};

/// How to get from the registers at one address to the caller's.
struct Rule {
  enum class Kind : std::uint8_t {
    kNone,     ///< Nothing is known.
    kStep,     ///< The fields below say it all.
    kBase,     ///< There is no caller.
    kGeneral,  ///< The CFI says more than these fields can: ask libunwind.
  };

  struct Save {
    std::int32_t offset = 0;
    std::uint8_t base = kCfa;
    bool load = false;
    std::uint8_t target = 0;

    friend bool operator==(const Save&, const Save&) = default;
  };

  Kind kind = Kind::kNone;
  bool interrupts = false;    ///< The caller made no call: its pc is not a return address.
  bool forks_thread = false;  ///< Just after clone: the new thread, with result 0, has no caller.
  std::uint8_t save_count = 0;
  RegisterMask kept = 0;   ///< The registers that hold the caller's value already.
  RegisterMask saved = 0;  ///< The targets of `saves`.
  Location cfa;
  std::int32_t cfa_addend = 0;
  std::int32_t cfa_granules =
      0;  ///< The CFA lies further by this many bytes for each of a vector's.
  std::array<Save, kRegisterCount> saves{};

  void save(unsigned target, Location from) {
    saves[save_count++] = {from.offset, from.base, from.load, static_cast<std::uint8_t>(target)};
    kept &= ~bit(target);
    saved |= bit(target);
  }

  friend bool operator==(const Rule&, const Rule&) = default;
};

/// Keeps one copy of each distinct rule, at a fixed address. A program has few, so they stay in the
/// processor's cache.
class RulePool {
 public:
  const Rule* intern(const Rule& rule) { return &*rules_.insert(rule).first; }

 private:
  struct Hash {
    std::size_t operator()(const Rule& rule) const {
      std::size_t hash = (rule.cfa.offset * std::size_t{31} + rule.cfa.base) * 31 + rule.kept;
      for (const Rule::Save& save : rule.saves) hash = hash * 31 + save.offset;
      return hash;
    }
  };

  std::unordered_set<Rule, Hash> rules_;
};

/// Why a step failed; nothing if it did not.
using StepFailure = std::optional<WalkEnd>;

/// Applies a rule of kind kStep.
inline StepFailure apply(const Rule& rule, const Registers& callee, Memory& memory,
                         unsigned vector_granules, Registers& caller) {
  if (!callee.has(rule.cfa.base)) return WalkEnd::kMissingRegister;
  std::uint64_t cfa = callee.value[rule.cfa.base] + rule.cfa.offset;
  if (rule.cfa.load && !memory.read(cfa, cfa)) return WalkEnd::kUnreadableStack;
  cfa += rule.cfa_addend;
  if constexpr (kHasScalableFrames) cfa += std::int64_t{rule.cfa_granules} * vector_granules;

  caller.value = callee.value;
  caller.value[kSp] = cfa;
  RegisterMask known = (callee.known & rule.kept) | bit(kSp);
  for (unsigned i = 0; i < rule.save_count; ++i) {
    const Rule::Save& save = rule.saves[i];
    if (save.base != kCfa && !callee.has(save.base)) {
      if (save.target == kPc) return WalkEnd::kMissingRegister;
      continue;
    }
    std::uint64_t value = (save.base == kCfa ? cfa : callee.value[save.base]) + save.offset;
    // In the epilogue of a realigned frame, GCC still finds the frame pointer through itself.
    if (save.target == kFp && save.base == kFp && save.load && !rule.cfa.load &&
        rule.cfa.base != kFp && value - callee.sp() >= cfa - callee.sp()) {
      known |= bit(kFp);
      continue;
    }
    if (save.load && !memory.read(value, value)) [[unlikely]] {
      if (save.target == kPc) return WalkEnd::kUnreadableStack;
      // Compilers leave a popped register's rule in place, and perf events copy no red zone.
      if (callee.sp() - value <= kRedZone) known |= callee.known & bit(save.target);
      continue;
    }
    caller.value[save.target] = value;
    known |= bit(save.target);
  }
  caller.known = known;
  return std::nullopt;
}

}  // namespace hpcsample::unwind
