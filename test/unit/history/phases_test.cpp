#include "output/analysis/phases.hpp"

#include <gtest/gtest.h>

#include <functional>
#include <random>

namespace hpcsample::report {
namespace {

constexpr std::size_t kTestSlices = 100;
constexpr int kSeeds = 20;

/// The weights of the functions at a time from 0 to 1.
using Mix = std::function<std::vector<double>(double)>;

/// Ten seconds of one thread at 200 Hz.
struct SampledRun {
  SampledRun(const Mix& mix, int seed) {
    std::mt19937 random(seed);
    for (std::uint32_t index = 0; index < mix(0).size(); ++index) {
      functions.push_back(
          {.function = FunctionId{index}, .values = std::vector<double>(kTestSlices)});
    }
    axis.edges = {0};
    for (std::size_t slice = 0; slice < kTestSlices; ++slice) {
      axis.edges.push_back(0.1 * static_cast<double>(slice + 1));
      const std::vector<double> weights = mix(static_cast<double>(slice) / kTestSlices);
      std::discrete_distribution<std::size_t> choose(weights.begin(), weights.end());
      for (int sample = 0; sample < 20; ++sample) {
        FunctionOverTime& function = functions[choose(random)];
        function.values[slice] += 1;
        function.total += 1;
      }
    }
  }

  [[nodiscard]] std::vector<Phase> phases() const { return find_phases(functions, axis, 1); }
  [[nodiscard]] std::vector<GrowingCost> growing() const {
    return find_growing_costs(functions, axis, 1);
  }

  TimeAxis axis;
  std::vector<FunctionOverTime> functions;
};

TEST(Phases, ASteadyRunHasOneAndNothingGrows) {
  for (int seed = 0; seed < kSeeds; ++seed) {
    const SampledRun run([&](double) { return std::vector<double>(2 + seed, 1); }, seed);
    EXPECT_EQ(run.phases().size(), 1U) << seed;
    EXPECT_EQ(run.growing().size(), 0U) << seed;
  }
}

TEST(Phases, TheirEdgesAreFoundAndAreNotTakenForGrowth) {
  const Mix mix = [](double time) -> std::vector<double> {
    if (time < 0.15) return {8, 1, 0, 0, 0};
    return time < 0.9 ? std::vector<double>{0, 1, 5, 3, 0} : std::vector<double>{0, 1, 0, 0, 9};
  };
  for (int seed = 0; seed < kSeeds; ++seed) {
    const SampledRun run(mix, seed);
    const std::vector<Phase> phases = run.phases();
    ASSERT_EQ(phases.size(), 3U) << seed;
    EXPECT_NEAR(phases[1].from, 1.5, 0.11);
    EXPECT_NEAR(phases[1].to, 9, 0.11);
    EXPECT_EQ(phases[1].parts[0].function, FunctionId{2});
    EXPECT_EQ(run.growing().size(), 0U) << seed;
  }
}

TEST(Phases, ACostThatRisesSteadilyGrowsAndOneThatJumpsDoesNot) {
  for (int seed = 0; seed < kSeeds; ++seed) {
    const std::vector<GrowingCost> growing = SampledRun(
                                                 [](double time) {
                                                   return std::vector<double>{5, 3, time};
                                                 },
                                                 seed)
                                                 .growing();
    ASSERT_EQ(growing.size(), 1U) << seed;
    EXPECT_EQ(growing[0].function, FunctionId{2});
    const Mix jump = [](double time) { return std::vector<double>{5, 3, time < 0.5 ? 0.1 : 3}; };
    EXPECT_EQ(SampledRun(jump, seed).growing().size(), 0U) << seed;
  }
}

}  // namespace
}  // namespace hpcsample::report
