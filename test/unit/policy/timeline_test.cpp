#include "tracer/policy/timeline.hpp"

#include <gtest/gtest.h>

namespace hpcsample::tracer::policy {
namespace {

using Event = PerfEvent::Kind;

Clock::time_point at_ms(int ms) { return Clock::time_point(std::chrono::milliseconds(ms)); }

class TimelineTest : public testing::Test {
 protected:
  /// A word a stretch: running, dropped, lost, queued or asleep; its milliseconds; * for a sample.
  std::string follow(const std::vector<std::pair<Event, int>>& records, int now) {
    std::vector<PerfEvent> events;
    events.reserve(records.size());
    for (const auto& [kind, ms] : records) events.push_back({kind, at_ms(ms), stack_});
    std::string text;
    for (const Stretch& stretch : timeline.follow(events, at_ms(now))) {
      text += stretch.sample ? " *" : " ";
      text += stretch.state == Stretch::State::kAsleep   ? 'a'
              : stretch.state == Stretch::State::kQueued ? 'q'
              : stretch.tick == Stretch::Tick::kDropped  ? 'd'
              : stretch.tick == Stretch::Tick::kLost     ? 'l'
                                                         : 'r';
      text += std::to_string(stretch.length / std::chrono::milliseconds(1));
    }
    return text;
  }

  Timeline timeline{at_ms(0), std::chrono::milliseconds(10)};

 private:
  StackRef stack_ = std::make_shared<SeenStack>();
};

TEST_F(TimelineTest, TellsRunningFromQueueingAndSleeping) {
  EXPECT_EQ(follow({{Event::kPreempted, 2},
                    {Event::kResumed, 32},
                    {Event::kAsleep, 35},
                    {Event::kResumed, 85},
                    {Event::kSample, 90}},
                   93),
            " r2 q30 r3 a50 r5 *r3");
}

TEST_F(TimelineTest, SamplesThatDidNotComeWereDroppedButALateOneWasNot) {
  EXPECT_EQ(follow({{Event::kSample, 13}, {Event::kSample, 43}}, 44), " r13 *r10 d20 *r1");
}

TEST_F(TimelineTest, TimeWaitsWhileItsSampleMayOnlyBeLate) {
  EXPECT_EQ(follow({}, 13), " r10");
  EXPECT_EQ(timeline.overdue(), std::chrono::milliseconds(3));
  EXPECT_EQ(follow({}, 17), " d7");
}

TEST_F(TimelineTest, ARestartLengthensThePeriodThatIsRunning) {
  follow({}, 8);
  timeline.restart(std::chrono::milliseconds(12));
  EXPECT_EQ(follow({{Event::kSample, 20}}, 20), " r12 *r0");
}

TEST_F(TimelineTest, AThreadThatBeginsByGettingACpuWasQueued) {
  EXPECT_EQ(follow({{Event::kResumed, 40}, {Event::kSample, 50}}, 51), " q40 r10 *r1");
}

TEST_F(TimelineTest, WhatFollowsAFullBufferIsLostUntilTheNextSample) {
  EXPECT_EQ(follow({{Event::kAsleep, 4}, {Event::kLost, 0}}, 50), " r4 l46");
  EXPECT_EQ(follow({{Event::kSample, 52}}, 55), " l2 *r3");
}

TEST_F(TimelineTest, AClockThatDisagreesAddsNoTime) {
  EXPECT_EQ(follow({{Event::kAsleep, 60'000}, {Event::kResumed, 60'001}}, 9), " r9");
  EXPECT_EQ(follow({{Event::kAsleep, -60'000}, {Event::kResumed, -59'000}}, 10), " r1");
}

}  // namespace
}  // namespace hpcsample::tracer::policy
