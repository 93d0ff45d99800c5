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
    if (slot.number != kFree) return {std::uint32_t{slot.number}, false};
    slot = {key, next};
    ++used_;
    return {next, true};
  }

  /// Starts to load what find_or_add(key) will read.
  void prefetch(std::uint64_t key) const {
    __builtin_prefetch(&slots_[home_of(key)]);
    asm volatile("");  // Or GCC takes the function to have no effect, and drops its calls.
  }

 private:
  static constexpr std::uint32_t kFree = UINT32_MAX;

  struct [[gnu::packed]] Slot {
    std::uint64_t key = 0;
    std::uint32_t number = kFree;
  };

  [[nodiscard]] std::size_t home_of(std::uint64_t key) const {
    constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    const std::uint64_t hash = key * kGoldenRatio;
    return ((hash ^ (hash >> 32)) * kGoldenRatio >> 32) & (slots_.size() - 1);
  }

  Slot& slot_for(std::uint64_t key) {
    std::size_t at = home_of(key);
    while (slots_[at].number != kFree && slots_[at].key != key) at = (at + 1) & (slots_.size() - 1);
    return slots_[at];
  }

  void grow() {
    const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(2 * slots_.size()));
    for (const Slot& slot : old) {
      if (slot.number != kFree) slot_for(slot.key) = slot;
    }
  }

  std::vector<Slot> slots_ = std::vector<Slot>(16);
  std::size_t used_ = 0;
};

constexpr std::uint64_t pair_key(std::uint32_t high, std::uint32_t low) {
  return std::uint64_t{high} << 32 | low;
}

}  // namespace hpcsample::report
