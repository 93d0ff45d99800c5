#include "tracer/policy/cpu_claims.hpp"

#include <algorithm>
#include <utility>

namespace hpcsample::tracer::policy {
namespace {

constexpr std::size_t kClaimsShared = 8;
/// So that a checkpoint does not lack much.
constexpr std::chrono::seconds kLongestClaim{1};
/// A sample takes at most this many times the interval that led to it.
constexpr int kClaimLimit = 4;

/// Time to be divided in proportion to intervals.
struct Pool {
  Nanos claimed{};
  Nanos left{};

  /// What the caller may not have stays for those that follow.
  Nanos take(Nanos interval, Nanos most) {
    const Nanos fair = interval == claimed ? left : scaled(left, share_of(interval, claimed));
    const Nanos part = std::max(std::min(fair, most), Nanos::zero());
    claimed -= interval;
    left -= part;
    return part;
  }
};

}  // namespace

Nanos CpuClaims::claim(Ledger& ledger, const StackRef& stack, Nanos interval) {
  if (claims_since_pause_ == 0 &&
      std::cmp_greater_equal(std::ranges::count(claims_, false, &Claim::is_reserve),
                             kClaimsShared)) {
    share(ledger, paused_at_);
  }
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

void CpuClaims::note_preemption(Ledger& ledger, const StackRef& stack, Nanos ran) {
  if (claims_.empty()) {
    give_to_last(ledger);
    ledger.give({stack, {.cpu = ran}});
  } else if (ran > Nanos::zero()) {
    claims_.push_back({stack, ran, paused_at_, true});
  }
  note_pause(ledger);
}

void CpuClaims::settle(Ledger& ledger) {
  if (!claims_.empty()) return share(ledger, ledger.cpu().total());
  give_to_last(ledger);
  ledger.write_off({.cpu = ledger.cpu().left()});
}

void CpuClaims::give_to_last(Ledger& ledger) {
  const Nanos following = std::min(ledger.cpu().left(), allowance_);
  allowance_ -= following;
  ledger.give({last_, {.cpu = following}});
}

void CpuClaims::share(Ledger& ledger, Nanos up_to) {
  Pool sampled;
  Pool reserve;
  for (const Claim& claim : claims_)
    (claim.is_reserve ? reserve : sampled).claimed += claim.interval;
  const Nanos all = up_to - ledger.cpu().given();
  sampled.left = std::min(all, kClaimLimit * sampled.claimed);
  reserve.left = std::min(all - sampled.left, reserve.claimed);
  Nanos given{};
  // From the last, since what a later one may not have falls to the earlier ones.
  for (auto claim = claims_.rbegin(); claim != claims_.rend(); ++claim) {
    Pool& pool = claim->is_reserve ? reserve : sampled;
    const Nanos part = pool.take(claim->interval, up_to - claim->floor - given);
    ledger.give({claim->stack, {.cpu = part}});
    given += part;
  }
  ledger.write_off({.cpu = up_to - ledger.cpu().given()});
  claims_.clear();
}

}  // namespace hpcsample::tracer::policy
