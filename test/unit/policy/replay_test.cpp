#include <gtest/gtest.h>

#include <cmath>

#include "test/unit/policy/simulation.hpp"

namespace hpcsample::tracer::policy {
namespace {

using std::chrono::microseconds;
using std::chrono::milliseconds;
using enum Phase::Kind;

/// Phases of any kind, from microseconds to many periods long.
std::vector<Phase> random_life(std::uint32_t seed) {
  std::minstd_rand random(seed);
  const auto between = [&](int low, int high) {
    return std::uniform_int_distribution(low, high)(random);
  };
  const int longest = between(8, 17);
  std::vector<Phase> life;
  for (int count = between(1, 400); count > 0; --count) {
    auto kind = static_cast<Phase::Kind>(between(0, 1) == 0 ? 0 : between(0, 4));
    if (!life.empty() && !life.back().is_on_cpu()) kind = kUser;
    life.push_back({kind, between(0, 5), microseconds(between(1, 1 << between(3, longest)))});
  }
  return life;
}

/// `cycle` over and over, each phase within a fifth of its length.
std::vector<Phase> repeated(const std::vector<Phase>& cycle, Nanos length, std::uint32_t seed) {
  std::minstd_rand random(seed);
  std::vector<Phase> life;
  while (length > Nanos::zero()) {
    for (Phase phase : cycle) {
      phase.length = scaled(phase.length, std::uniform_real_distribution(0.8, 1.2)(random));
      length -= life.emplace_back(phase).length;
    }
  }
  return life;
}

std::vector<Phase> polling(int function, int rounds, Nanos computing, Nanos in_kernel) {
  std::vector<Phase> phases;
  for (int round = 0; round < rounds; ++round) {
    phases.push_back({kUser, 0, computing});
    phases.push_back({kKernel, function, in_kernel});
  }
  return phases;
}

std::vector<Phase> operator+(std::vector<Phase> first, const std::vector<Phase>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

TEST(Replay, TheTimeHandedOutIsTheTimeThatPassed) {
  for (std::uint32_t seed = 1; seed <= 600; ++seed) {
    const Machine machine{.has_perf = seed % 3 != 0,
                          .accounting_tick = milliseconds(seed % 2 * 4),
                          .has_mishaps = seed % 5 < 3};
    const Replay result = replay(random_life(seed), machine, seed);
    ASSERT_EQ(result.handed_out.cpu.count(), result.passed.cpu.count()) << "seed " << seed;
    ASSERT_EQ(result.handed_out.wall.count(), result.passed.wall.count()) << "seed " << seed;
  }
}

TEST(Replay, NoTimeGoesToAStackThatWasSeenOnlyAfterASleep) {
  for (std::uint32_t seed = 1; seed <= 600; ++seed) {
    const Machine machine{.has_perf = seed % 3 != 0, .has_mishaps = seed % 5 < 3};
    const Replay result = replay(random_life(seed), machine, seed);
    // Scaling to the scheduler's account rounds to nanoseconds.
    ASSERT_LT(result.from_before_a_sleep.cpu.count(), 1000) << "seed " << seed;
    ASSERT_EQ(result.from_before_a_sleep.wall.count(), 0) << "seed " << seed;
  }
}

struct Workload {
  const char* name;
  std::vector<Phase> cycle;
};

std::ostream& operator<<(std::ostream& out, const Workload& workload) {
  return out << workload.name;
}

class Shares : public testing::TestWithParam<std::tuple<Workload, bool>> {};

TEST_P(Shares, AreTrueToOnePointAndTheSamplingError) {
  constexpr int kRuns = 6;
  constexpr int kPeriods = 4000;
  const auto& [workload, has_perf] = GetParam();
  std::map<int, Weight> truth;
  std::map<int, Weight> profile;
  Weight passed;
  for (std::uint32_t seed = 1; seed <= kRuns; ++seed) {
    const Replay result = replay(repeated(workload.cycle, milliseconds(kPeriods), seed),
                                 {.has_perf = has_perf, .accounting_tick = milliseconds(4)}, seed);
    for (const auto& [function, weight] : result.truth) truth[function] += weight;
    for (const auto& [function, weight] : result.profile) profile[function] += weight;
    passed += result.passed;
  }
  truth[Replay::kNotSampled];
  for (const auto& [function, weight] : truth) {
    for (const auto metric : {&Weight::cpu, &Weight::wall}) {
      const double share = share_of(weight.*metric, passed.*metric);
      const double samples = kRuns * share_of(passed.*metric, passed.wall) * kPeriods;
      EXPECT_NEAR(share_of(profile[function].*metric, passed.*metric), share,
                  0.01 + 3 * std::sqrt(share * (1 - share) / samples))
          << "function " << function << (metric == &Weight::cpu ? ", CPU" : ", wall");
    }
  }
}

INSTANTIATE_TEST_SUITE_P(
    Replay, Shares,
    testing::Combine(
        testing::Values(Workload{"polling", polling(1, 1, microseconds(160), microseconds(40))},
                        Workload{"phases", polling(1, 5, microseconds(160), microseconds(40)) +
                                               std::vector<Phase>{{kKernel, 2, microseconds(700)}} +
                                               polling(3, 5, microseconds(40), microseconds(160)) +
                                               std::vector<Phase>{{kUser, 4, milliseconds(1)}}},
                        Workload{"bursts",
                                 {{kUser, 0, microseconds(240)},
                                  {kUser, 1, microseconds(560)},
                                  {kAsleep, 2, microseconds(800)}}},
                        Workload{"unequal sleeps",
                                 {{kUser, 0, milliseconds(2)},
                                  {kAsleep, 1, microseconds(300)},
                                  {kUser, 0, milliseconds(2)},
                                  {kAsleep, 1, microseconds(300)},
                                  {kUser, 2, milliseconds(2)},
                                  {kAsleep, 3, milliseconds(3)}}},
                        Workload{"long phases",
                                 {{kUser, 0, milliseconds(200)},
                                  {kKernel, 1, milliseconds(60)},
                                  {kAsleep, 2, milliseconds(50)},
                                  {kUser, 3, milliseconds(15)},
                                  {kDeep, 4, milliseconds(60)}}},
                        Workload{"competing",
                                 {{kUser, 0, milliseconds(3)},
                                  {kQueued, 0, milliseconds(3)},
                                  {kUser, 1, milliseconds(1)},
                                  {kQueued, 1, milliseconds(1)}}}),
        testing::Bool()));

TEST(Replay, AStartUpInTheKernelDoesNotTakeTheKernelTimeThatFollows) {
  Nanos too_much{};
  Nanos later{};
  for (std::uint32_t seed = 1; seed <= 100; ++seed) {
    const Replay result =
        replay(repeated({{kUser, 0, microseconds(50)}, {kKernel, 1, microseconds(150)}},
                        milliseconds(50), seed) +
                   repeated({{kUser, 2, microseconds(196)}, {kKernel, 3, microseconds(4)}},
                            milliseconds(600), seed),
               {}, seed);
    too_much += result.profile.at(1).cpu - result.truth.at(1).cpu;
    later += result.truth.at(3).cpu;
  }
  EXPECT_LT(share_of(std::max(too_much, Nanos{}), later), 0.2);
}

TEST(Replay, WhatCameBeforeALongSleepGetsNoTimeFromAfterIt) {
  for (std::uint32_t seed = 1; seed <= 100; ++seed) {
    const Replay result =
        replay(repeated({{kUser, 0, microseconds(180)}, {kKernel, 1, microseconds(20)}},
                        milliseconds(200), seed) +
                   std::vector<Phase>{{kAsleep, 2, milliseconds(50)}} +
                   repeated({{kUser, 3, microseconds(180)}, {kKernel, 4, microseconds(20)}},
                            milliseconds(200), seed),
               {}, seed);
    auto profile = result.profile;
    const Nanos too_much =
        profile[0].cpu + profile[1].cpu - result.truth.at(0).cpu - result.truth.at(1).cpu;
    // The last sample before the sleep stands for the running time up to the next.
    ASSERT_LT(too_much, 2 * Machine{}.period) << "seed " << seed;
  }
}

TEST(Replay, AThreadThatOnlyComputesIsHardlyEverStopped) {
  const Replay result = replay({{kUser, 0, milliseconds(4000)}}, {}, 1);
  EXPECT_EQ(result.stops, 2);
  EXPECT_LT(result.polls, 4000 / 24);
}

TEST(Replay, NorIsOneThatAlwaysCallsTheKernelAndSleepsInTheSamePlace) {
  const auto cycle = polling(1, 50, microseconds(190), microseconds(10)) +
                     std::vector<Phase>{{kAsleep, 2, microseconds(500)}};
  const Replay result = replay(repeated(cycle, milliseconds(4000), 1), {}, 1);
  EXPECT_LT(result.stops, 4000 / 20);
  EXPECT_LT(result.polls, 4000 / 10);
}

}  // namespace
}  // namespace hpcsample::tracer::policy
