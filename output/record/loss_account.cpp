#include "output/record/loss_account.hpp"

#include <exception>

#include "fnbounds/base/address.hpp"

namespace hpcsample::output {

void LossAccount::note(LossCause cause, std::string_view detail) noexcept {
  ++counts_[raw(cause)];
  if (detail.empty()) return;
  try {
    const std::lock_guard lock(mutex_);
    details_[raw(cause)].add_detail(detail);
  } catch (const std::exception&) {
    return;  // Without the memory for its detail, the loss still counts.
  }
}

bool LossAccount::has(LossCause cause) const { return counts_[raw(cause)] > 0; }

bool LossAccount::has_dropped() const {
  return has(LossCause::kSamplesDropped) || has(LossCause::kTraceDropped) ||
         has(LossCause::kProcessesDropped);
}

std::vector<Loss> LossAccount::list() const {
  std::vector<Loss> losses;
  const std::lock_guard lock(mutex_);
  for (std::size_t cause = 0; cause < kLossCauses; ++cause) {
    if (counts_[cause] == 0) continue;
    losses.push_back({std::string(loss_key(static_cast<LossCause>(cause))), counts_[cause],
                      details_[cause].details});
  }
  return losses;
}

}  // namespace hpcsample::output
