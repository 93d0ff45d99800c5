#pragma once

#include <vector>

#include "tracer/policy/ledger.hpp"

namespace hpcsample::tracer::policy {

/// Shares a thread's CPU time among the stops that found it on a CPU.
///
/// While it runs without pause, each gets the CPU time since the one before. If it runs in bursts,
/// that would favour the ends of bursts, so several share the time that they span, by the intervals
/// that led to them. Time from before a pause goes only to stacks that were seen before it.
class CpuClaims {
 public:
  /// Returns what the stack is due at once. It may be given more later.
  Nanos claim(Ledger& ledger, const StackRef& stack, Nanos interval);
  /// The thread was found off its CPU.
  void note_pause(Ledger& ledger);
  /// The same, but it was preempted at `stack` after it `ran` that long. Where a thread loses its
  /// CPU is not quite random, so the stack gets only what the others cannot claim.
  void note_preemption(Ledger& ledger, const StackRef& stack, Nanos ran);
  /// Hands out all CPU time so far. What no stack can claim is not sampled.
  void settle(Ledger& ledger);

 private:
  struct Claim {
    StackRef stack;
    Nanos interval{};
    Nanos floor{};            ///< The thread's CPU time at the last pause before.
    bool is_reserve = false;  ///< Of a preemption. Its interval is the CPU time that led to it.
  };

  void give_to_last(Ledger& ledger);
  void share(Ledger& ledger, Nanos up_to);

  std::vector<Claim> claims_;
  Clock::time_point first_claim_;
  Nanos paused_at_{};
  std::size_t claims_since_pause_ = 0;
  /// Takes the time that follows it, up to an allowance, while there are no claims.
  StackRef last_;
  Nanos allowance_{};
};

}  // namespace hpcsample::tracer::policy
