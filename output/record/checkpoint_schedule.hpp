#pragma once

#include <algorithm>
#include <chrono>

namespace hpcsample::output {

/// How long after a checkpoint the next is due, when sampling has gone on for `elapsed`. Each holds
/// more than half of what the next will. `spread`, from 0 to 1, keeps a job's ranks out of step.
/// A large job's come later, so that its `ranks` together make about a thousand a second at most.
constexpr std::chrono::duration<double> checkpoint_interval(std::chrono::duration<double> elapsed,
                                                            double spread, int ranks = 1) {
  using Seconds = std::chrono::duration<double>;
  const double share = 0.5 + 0.2 * spread;
  const Seconds least = (0.5 + spread) * std::min(Seconds(ranks / 1000.0), Seconds(150));
  return std::max(least, share * std::clamp(elapsed, Seconds(1.2), Seconds(380)));
}

}  // namespace hpcsample::output
