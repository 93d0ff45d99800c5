#include "output/analysis/noise.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace hpcsample::report {
namespace {

constexpr double kNormalFor99Percent = 2.576;

/// The two-sided 99% quantile of Student's t distribution.
double student_for_99_percent(std::size_t freedom) {
  constexpr std::array kFirst = {63.657, 9.925, 5.841, 4.604, 4.032, 3.707, 3.499, 3.355, 3.250};
  if (freedom <= kFirst.size()) return kFirst[freedom - 1];
  const double inverse = 1.0 / freedom;  // The Cornish-Fisher expansion.
  return kNormalFor99Percent + inverse * (4.917 + inverse * (8.835 + inverse * 12.14));
}

/// A share of the samples is binomial. Its variance is taken at the value that all runs would have
/// in common if nothing had changed, since a side with few samples or none would claim too little.
double sampling_noise(std::span<const Estimate> before, std::span<const Estimate> after) {
  double samples = 0;
  double rate = 0;
  double least_whole = INFINITY;
  bool is_whole = true;
  for (const auto side : {before, after}) {
    for (const Estimate& run : side) {
      is_whole = is_whole && run.value >= run.whole * (1 - 1e-9);
      least_whole = std::min(least_whole, run.whole);
      if (run.quantum <= 0) continue;
      samples += run.value / run.quantum;
      rate += 1 / run.quantum;
    }
  }
  if (is_whole || rate == 0) return 0;
  const double common = std::min(samples / rate, least_whole);
  double variance = 0;
  double step = 0;
  for (const auto side : {before, after}) {
    const double count = side.size();
    for (const Estimate& run : side) {
      if (run.whole <= 0) continue;
      variance += common * (1 - common / run.whole) * run.quantum / (count * count);
      step = std::max(step, run.quantum / count);
    }
  }
  // Samples are whole, which the normal distribution does not know.
  return kNormalFor99Percent * std::sqrt(variance) + step / 2;
}

/// Student's test, on the spread within the sides.
double spread_noise(std::span<const Estimate> before, std::span<const Estimate> after) {
  const std::size_t freedom = before.size() + after.size() - 2;
  if (freedom == 0) return 0;
  double squares = 0;
  for (const auto side : {before, after}) {
    const double mean = mean_of(side);
    for (const Estimate& run : side) squares += (run.value - mean) * (run.value - mean);
  }
  return student_for_99_percent(freedom) *
         std::sqrt(squares / freedom * (1.0 / before.size() + 1.0 / after.size()));
}

}  // namespace

double mean_of(std::span<const Estimate> runs) {
  double sum = 0;
  for (const Estimate& run : runs) sum += run.value;
  return sum / runs.size();
}

double noise_between(std::span<const Estimate> before, std::span<const Estimate> after) {
  // The spread includes the sampling error, but a few runs may agree by chance.
  return std::max(sampling_noise(before, after), spread_noise(before, after));
}

}  // namespace hpcsample::report
