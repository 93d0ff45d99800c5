#include <gtest/gtest.h>

#include "tracer/counters/counter_event.hpp"
#include "tracer/counters/event_names.hpp"

namespace hpcsample::tracer {
namespace {

TEST(CounterNames, AreGenericRawOrLibpfms) {
  EXPECT_EQ(find_event("CYCLES")->attributes.type, PERF_TYPE_HARDWARE);
  EXPECT_EQ(find_event("perf::cpu-clock")->attributes.type, PERF_TYPE_SOFTWARE);
  EXPECT_EQ(find_event("faults")->attributes.config, PERF_COUNT_SW_PAGE_FAULTS);
  EXPECT_EQ(find_event("r01c2")->attributes.type, PERF_TYPE_RAW);
  EXPECT_EQ(find_event("r01c2")->attributes.config, 0x1C2U);
  EXPECT_EQ(find_event("PERF_COUNT_SW_PAGE_FAULTS").has_value(), has_libpfm());
  EXPECT_FALSE(find_event("perf::"));
  EXPECT_FALSE(find_event("rubbish"));
}

TEST(CounterWeights, AreScaledByTheTimeOnTheHardware) {
  const EventsSince whole = events_between({100, 10, 10}, {150, 20, 20});
  EXPECT_EQ(whole.events, 50);
  EXPECT_FALSE(whole.multiplexed);
  const EventsSince shared = events_between({100, 10, 10}, {150, 50, 20});
  EXPECT_EQ(shared.events, 200);
  EXPECT_TRUE(shared.multiplexed);
}

}  // namespace
}  // namespace hpcsample::tracer
