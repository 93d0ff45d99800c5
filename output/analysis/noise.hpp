#pragma once

#include <span>

namespace hpcsample::report {

/// What one run says of one quantity.
struct Estimate {
  double value = 0;
  /// The total of which `value` is a share. It comes from the kernel's clocks or counters, so only
  /// the share has a sampling error.
  double whole = 0;
  double quantum = 0;  ///< The weight of one sample.
};

double mean_of(std::span<const Estimate> runs);

/// If nothing has changed, the means of the two sides differ by no more than this 99 times in 100.
/// With one run on each side it covers sampling alone; with more, also what varies from run to run.
double noise_between(std::span<const Estimate> before, std::span<const Estimate> after);

}  // namespace hpcsample::report
