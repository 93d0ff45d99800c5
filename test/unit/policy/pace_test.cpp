#include "tracer/policy/pace.hpp"

#include <gtest/gtest.h>

namespace hpcsample::tracer::policy {
namespace {

class PaceTest : public testing::Test {
 protected:
  const TimerOptions timers{};
  const Clock::time_point start{std::chrono::seconds(1)};
  Pace pace{timers, start, [] { return Nanos::zero(); }};
};

// No thread can be found to have run at an instant that is still to come.
TEST_F(PaceTest, AnEarlyTickDoesNotSampleTheFuture) {
  const Clock::time_point early = pace.due() - std::chrono::microseconds(100);
  EXPECT_EQ(pace.begin_tick(early).due, early);
}

TEST_F(PaceTest, ARestEndsWithinAPeriodOfBeingRoused) {
  const Clock::time_point later = start + std::chrono::seconds(1);
  pace.rest_until(start + std::chrono::seconds(2));
  EXPECT_GT(pace.due(), later);
  pace.rouse(later);
  EXPECT_GE(pace.due(), later);
  EXPECT_LE(pace.due(), later + timers.period);
}

}  // namespace
}  // namespace hpcsample::tracer::policy
