#include "tracer/policy/cpu_claims.hpp"

#include <utility>

namespace hpcsample::tracer::policy {
namespace {

constexpr std::size_t kClaimsShared = 8;
/// So that a checkpoint does not lack much.
constexpr std::chrono::seconds kLongestClaim{1};
/// A sample takes at most this many times the interval that led to it.
constexpr int kClaimLimit = 4;

}  // namespace

Nanos CpuClaims::claim(Ledger& ledger, const StackRef& stack, Nanos interval) {
  if (claims_since_pause_ == 0 && claims_.size() >= kClaimsShared) share(ledger, paused_at_);
  last_ = stack;
  allowance_ = kClaimLimit * interval;
  if (++claims_since_pause_ > kClaimsShared) return std::min(ledger.cpu().left(), allowance_);
  if (claims_.empty()) first_claim_ = ledger.now();
  claims_.push_back({stack, std::max(interval, Nanos(1)), paused_at_});
  if (claims_since_pause_ == kClaimsShared) share(ledger, ledger.cpu().total());
  return {};
}

void CpuClaims::note_pause(Ledger& ledger) {
  claims_since_pause_ = 0;
  paused_at_ = ledger.cpu().total();
  if (claims_.empty() || ledger.now() - first_claim_ >= kLongestClaim) settle(ledger);
}

void CpuClaims::settle(Ledger& ledger) {
  if (!claims_.empty()) return share(ledger, ledger.cpu().total());
  const Nanos following = std::min(ledger.cpu().left(), allowance_);
  allowance_ -= following;
  ledger.give({last_, {.cpu = following}});
  ledger.write_off({.cpu = ledger.cpu().left()});
}

void CpuClaims::share(Ledger& ledger, Nanos up_to) {
  Nanos claimed{};
  for (const Claim& claim : claims_) claimed += claim.interval;
  Nanos left = std::min(up_to - ledger.cpu().given(), kClaimLimit * claimed);
  Nanos given{};
  // From the last, since what a later one may not have falls to the earlier ones.
  for (auto claim = claims_.rbegin(); claim != claims_.rend(); ++claim) {
    const Nanos fair =
        claim->interval == claimed ? left : scaled(left, share_of(claim->interval, claimed));
    const Nanos part = std::max(std::min(fair, up_to - claim->floor - given), Nanos::zero());
    ledger.give({claim->stack, {.cpu = part}});
    claimed -= claim->interval;
    left -= part;
    given += part;
  }
  ledger.write_off({.cpu = up_to - ledger.cpu().given()});
  claims_.clear();
}

}  // namespace hpcsample::tracer::policy
