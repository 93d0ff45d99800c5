#include <gtest/gtest.h>

#include "tracer/engine/tap_credit.hpp"
#include "tracer/perf/timeline.hpp"

namespace hpcsample::tracer {
namespace {

using std::chrono::milliseconds;
using Entry = RingRecord::Kind;

Clock::time_point at(int ms) { return Clock::time_point(milliseconds(ms)); }

std::vector<long> parts(const Stretch& stretch) {
  const Nanos ms = milliseconds(1);
  return {stretch.running / ms, stretch.queued / ms, stretch.missed / ms, stretch.asleep / ms};
}

class TimelineTest : public testing::Test {
 protected:
  std::vector<long> follow(Entry kind, int ms) { return parts(timeline.follow({kind, at(ms)})); }

  Timeline timeline{at(0), milliseconds(10)};
};

TEST_F(TimelineTest, TellsRunningFromQueueingAndSleeping) {
  follow(Entry::kPreempted, 2);
  follow(Entry::kResumed, 32);
  follow(Entry::kAsleep, 35);
  follow(Entry::kResumed, 85);
  EXPECT_EQ(follow(Entry::kSample, 90), (std::vector<long>{10, 30, 0, 50}));
}

TEST_F(TimelineTest, SamplesThatDidNotComeAreMissedButALateOneIsNot) {
  EXPECT_EQ(follow(Entry::kSample, 13), (std::vector<long>{13, 0, 0, 0}));
  EXPECT_EQ(follow(Entry::kSample, 43), (std::vector<long>{10, 0, 20, 0}));
}

TEST_F(TimelineTest, ARestartCarriesTheUnfinishedPeriodOver) {
  timeline.advance_to(at(8));
  timeline.restart(milliseconds(12));
  EXPECT_EQ(follow(Entry::kSample, 20), (std::vector<long>{20, 0, 0, 0}));
}

TEST_F(TimelineTest, AThreadThatBeginsByGettingACpuWasQueued) {
  follow(Entry::kResumed, 40);
  EXPECT_EQ(follow(Entry::kSample, 50), (std::vector<long>{10, 40, 0, 0}));
}

TEST_F(TimelineTest, KnowsWhenTheLastSleepBegan) {
  follow(Entry::kAsleep, 1);
  follow(Entry::kResumed, 5);
  follow(Entry::kAsleep, 6);
  timeline.advance_to(at(26));
  EXPECT_EQ(timeline.asleep_for(), milliseconds(20));
  EXPECT_EQ(parts(timeline.open()), (std::vector<long>{2, 0, 0, 24}));
}

TEST(TapCreditTest, AThreadThatHidesForEveryWholeWindowLosesAtMostTwoPercent) {
  TapCredit credit(milliseconds(240));
  Nanos seen{};
  Nanos missed{};
  for (int round = 0; round < 100'000; ++round) {
    credit.earn(milliseconds(5));
    seen += milliseconds(5);
    if (credit.balance() < milliseconds(20)) continue;
    missed += credit.balance();
    credit.pay(credit.balance());
    ASSERT_LE(share_of(missed, seen), 0.02);
  }
  EXPECT_NEAR(share_of(missed, seen), 0.01, 0.0005);
}

TEST(TapCreditTest, WhatWasOnlyAboutToBeMissedMakesNoDebt) {
  TapCredit credit(milliseconds(240));
  credit.earn(std::chrono::hours(1));
  EXPECT_EQ(credit.balance(), milliseconds(240));
  credit.deter(std::chrono::hours(1));
  EXPECT_EQ(credit.balance(), Nanos::zero());
}

}  // namespace
}  // namespace hpcsample::tracer
