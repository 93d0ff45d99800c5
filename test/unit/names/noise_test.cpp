#include "output/analysis/noise.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <vector>

namespace hpcsample::report {
namespace {

/// A program as it truly is, and how it is measured.
struct Truth {
  double function = 0;  ///< Seconds in the function of interest.
  double rest = 0;
  double period = 0.005;
  double jitter = 0;  ///< The relative standard deviation of the machine's speed, from run to run.
  int runs = 1;
};

class NoiseSimulation : public testing::Test {
 protected:
  static constexpr int kTrials = 4000;

  /// The clock knows the total. Each sample falls into the function by chance.
  std::vector<Estimate> measure(const Truth& truth) {
    std::vector<Estimate> runs;
    for (int run = 0; run < truth.runs; ++run) {
      const double speed = 1 + truth.jitter * std::normal_distribution<double>()(random_);
      const double whole = (truth.function + truth.rest) * speed;
      const int samples = std::lround(whole / truth.period);
      const double share = truth.function / (truth.function + truth.rest);
      const int hits = std::binomial_distribution<int>(samples, share)(random_);
      runs.push_back({whole * hits / samples, whole, whole / samples});
    }
    return runs;
  }

  double share_called_real(const Truth& first, const Truth& second) {
    int real = 0;
    for (int trial = 0; trial < kTrials; ++trial) {
      const std::vector<Estimate> before = measure(first);
      const std::vector<Estimate> after = measure(second);
      if (std::abs(mean_of(after) - mean_of(before)) > noise_between(before, after)) ++real;
    }
    return 1.0 * real / kTrials;
  }

  /// 1%, and three standard deviations of an estimate from so many trials.
  const double most_false_ = 0.01 + 3 * std::sqrt(0.01 * 0.99 / kTrials);
  std::mt19937_64 random_{1};
};

TEST_F(NoiseSimulation, AnUnchangedFunctionIsCalledChangedAtMostOnceInAHundred) {
  for (const double seconds : {0.002, 0.02, 0.25, 5.0}) {
    for (const double rest : {0.05, 20.0}) {
      const Truth truth{seconds, rest};
      EXPECT_LE(share_called_real(truth, truth), most_false_) << seconds << " of " << rest;
      EXPECT_LE(share_called_real(truth, {seconds, 3 * rest}), most_false_)
          << seconds << " " << rest;
      EXPECT_LE(share_called_real(truth, {seconds, rest, 0.0002}), most_false_)
          << seconds << " " << rest;
    }
  }
}

TEST_F(NoiseSimulation, TheMarksAreNoWiderThanTheirConfidenceNeeds) {
  EXPECT_GE(share_called_real({5, 5}, {5, 5}), 0.004);
  EXPECT_GE(share_called_real({9, 1}, {9, 1}), 0.004);
}

TEST_F(NoiseSimulation, RealChangesAreFound) {
  EXPECT_GE(share_called_real({0.15, 0.10}, {0.30, 0.10}), 0.99);
  EXPECT_GE(share_called_real({5, 5}, {5.8, 5}), 0.99);
  EXPECT_GE(share_called_real({0, 2}, {0.15, 2}), 0.99);
  EXPECT_EQ(share_called_real({0.25, 0}, {0.26, 0}), 1);
}

TEST_F(NoiseSimulation, RepeatedRunsTellANoisyMachineFromARegression) {
  const auto noisy = [](double seconds, int runs) { return Truth{seconds, 1, 0.005, 0.05, runs}; };
  EXPECT_GE(share_called_real(noisy(9, 1), noisy(9, 1)), 0.5);
  for (const auto& [before, after] : {std::pair(2, 2), {3, 3}, {5, 1}, {3, 12}}) {
    EXPECT_LE(share_called_real(noisy(9, before), noisy(9, after)), most_false_)
        << before << " and " << after;
  }
  EXPECT_GE(share_called_real(noisy(9, 5), noisy(9 * 1.25, 5)), 0.98);
}

}  // namespace
}  // namespace hpcsample::report
