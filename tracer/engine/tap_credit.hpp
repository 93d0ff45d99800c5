#pragma once

#include <algorithm>

#include "tracer/proc/clock.hpp"

namespace hpcsample::tracer {

/// For how long a thread may be left to its tap, which is blind to sleeps, to deep stacks and
/// without privileges to the kernel.
///
/// A fiftieth of the time for which the thread was seen computing is credited, and blind time costs
/// double. So a tap misses at most 2% of a thread's time, and 1% in the long run.
class TapCredit {
 public:
  explicit TapCredit(Nanos most) : most_(most) {}

  [[nodiscard]] Nanos balance() const { return balance_; }

  void earn(Nanos computing) { balance_ = std::min(balance_ + computing / kEarnedOneIn, most_); }
  /// The tap has missed this much.
  void pay(Nanos blind) { balance_ = std::max(balance_ - kPrice * blind, -kDebtLimit * most_); }
  /// A tap would have missed this much. That makes no debts, since nothing was lost.
  void deter(Nanos blind) {
    balance_ = std::max(balance_ - kPrice * blind, std::min(balance_, Nanos::zero()));
  }
  void forfeit() { deter(most_); }

 private:
  static constexpr int kEarnedOneIn = 50;
  static constexpr int kPrice = 2;
  /// Only a stall of our own can cause more.
  static constexpr int kDebtLimit = 2;

  Nanos most_;
  Nanos balance_{};
};

}  // namespace hpcsample::tracer
