#pragma once

#include <cstddef>
#include <vector>

#include "unwind/code_map.hpp"
#include "unwind/module.hpp"
#include "unwind/stack_range.hpp"

namespace hpcsample::unwind {

class PtraceUnwinder;

struct WalkOptions {
  std::size_t max_depth = 200'000;
  bool libunwind_only = false;  ///< Every frame that has CFI goes through libunwind.
  bool leaf_only = false;
  /// No better registers can be had, so a missing one justifies a stack scan.
  bool last_resort = false;
};

/// What one walk may use or yield beyond its path. Neither costs anything while it is null.
struct WalkExtras {
  StackRanges* ranges = nullptr;
  PtraceUnwinder* ptrace = nullptr;  ///< Takes the steps that have CFI. The caller has begun it.
};

/// The sites that one thread met lately, so that a warm walk takes no lock.
class SiteCache {
 public:
  SiteCache() : entries_(std::size_t{1} << kBits) {}

  const Site& find(Module& module, CodeAddress address) {
    constexpr std::uint64_t kGoldenRatio = 0x9e37'79b9'7f4a'7c15;
    const std::uint64_t key = address.key();
    Entry& entry =
        entries_[(key ^ reinterpret_cast<std::uintptr_t>(&module)) * kGoldenRatio >> (64 - kBits)];
    if (entry.key != key || entry.module != &module) [[unlikely]] {
      entry = {key, &module, module.site(address)};
    }
    return entry.site;
  }

 private:
  static constexpr int kBits = 12;

  struct alignas(32) Entry {
    std::uint64_t key = 0;
    const Module* module = nullptr;
    Site site;
  };

  std::vector<Entry> entries_;
};

struct WalkResult {
  bool awaits_module = false;  ///< The same walk will get further once a module is analysed.
  std::uint64_t last_sp = 0;   ///< In the outermost frame that was reached.
};

/// Registers, memory and mappings in; frames and the reason why they end out. It needs no live
/// process. Not thread-safe. The modules that it meets must outlive it.
class Unwinder {
 public:
  WalkResult walk(const Registers& registers, Memory& memory, CodeMap& code,
                  const WalkOptions& options, CallPath& path, WalkExtras extras = {});

 private:
  SiteCache cache_;
};

}  // namespace hpcsample::unwind
