#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace hpcsample::report {

/// A hash table from 64-bit keys to 32-bit numbers. Merging looks up every context of every
/// profile, and std::unordered_map costs three times the memory and a second cache miss for each.
class KeyIndex {
 public:
  /// The number stored for `key`, which becomes `next` if there was none, and whether it is new.
  std::pair<std::uint32_t, bool> find_or_add(std::uint64_t key, std::uint32_t next) {
    if (2 * (used_ + 1) > slots_.size()) grow();
    Slot& slot = slot_for(key);
    if (slot.number != kFree) return {slot.number, false};
    slot = {key, next};
    ++used_;
    return {next, true};
  }

 private:
  static constexpr std::uint32_t kFree = UINT32_MAX;

  struct Slot {
    std::uint64_t key = 0;
    std::uint32_t number = kFree;
  };

  Slot& slot_for(std::uint64_t key) {
    constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    const std::size_t mask = slots_.size() - 1;
    std::uint64_t hash = key * kGoldenRatio;
    hash = (hash ^ (hash >> 32)) * kGoldenRatio;
    std::size_t at = (hash >> 32) & mask;
    while (slots_[at].number != kFree && slots_[at].key != key) at = (at + 1) & mask;
    return slots_[at];
  }

  void grow() {
    const std::vector<Slot> old =
        std::exchange(slots_, std::vector<Slot>(slots_.empty() ? 16 : 2 * slots_.size()));
    for (const Slot& slot : old) {
      if (slot.number != kFree) slot_for(slot.key) = slot;
    }
  }

  std::vector<Slot> slots_;
  std::size_t used_ = 0;
};

constexpr std::uint64_t pair_key(std::uint32_t high, std::uint32_t low) {
  return std::uint64_t{high} << 32 | low;
}

}  // namespace hpcsample::report
