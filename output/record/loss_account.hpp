#pragma once

#include <array>
#include <atomic>
#include <mutex>
#include <string_view>
#include <vector>

#include "output/format/losses.hpp"

namespace hpcsample::output {

/// The one place where a sampler notes what it did not measure or save. The run's summary and
/// every report tell what is here. Thread-safe.
class LossAccount {
 public:
  /// Without a `detail` it neither locks nor allocates.
  void note(LossCause cause, std::string_view detail = {}) noexcept;

  [[nodiscard]] bool has(LossCause cause) const;
  /// Whether something that was measured had to be dropped to bound memory.
  [[nodiscard]] bool has_dropped() const;
  [[nodiscard]] std::vector<Loss> list() const;

 private:
  std::array<std::atomic<std::uint64_t>, kLossCauses> counts_{};
  mutable std::mutex mutex_;
  std::array<Loss, kLossCauses> details_;
};

}  // namespace hpcsample::output
