#include <sys/syscall.h>

#include "test/e2e/tracer/fixture.hpp"
#include "tracer/perf/sample_ring.hpp"

namespace hpcsample::test {
namespace {

class Taps : public TracerTest {
 protected:
  void SetUp() override {
    perf_event_attr clock{.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_TASK_CLOCK};
    clock.exclude_kernel = clock.exclude_hv = 1;
    if (std::getenv("CI") == nullptr && !tracer::open_event(clock, 0)) {
      GTEST_SKIP() << "perf events are forbidden here";
    }
  }

  void expect_each_pace(const Result& result) const {
    ASSERT_EQ(result.exit_code, 0) << result.err;
    const Folded profile = cpu();
    EXPECT_TRUE(has_time(profile, "main;compute", 1250 * kMs));
    // A tap may miss up to 2% of the time for which the thread has computed.
    EXPECT_TRUE(has_time(profile, "main;in_kernel", 100 * kMs, 0.12));
    EXPECT_TRUE(has_time(profile, "main;under_huge_frame", 100 * kMs, 0.12));
    EXPECT_TRUE(has_time(wall(), "main;rest", figure(result.out, "rest ") * kMs));
    EXPECT_GT(profile.whole_share(), 0.995) << profile.text();
  }

  [[nodiscard]] bool was_tapped() const {
    return !logged(out_, "samples from perf events: ").empty();
  }
};

TEST_F(Taps, WhatATapCannotSeeStillGetsItsTime) {
  expect_each_pace(profile_as_user(at_hertz(2000), "changes_pace"));
  EXPECT_TRUE(was_tapped());
}

TEST_F(Taps, TheSamplerOptionKeepsThemOff) {
  profile(by_stops(2000), target("gaps", {"300", "3"}));
  EXPECT_FALSE(was_tapped());
}

TEST_F(Taps, NothingIsLostWherePerfEventsAreForbidden) {
  expect_each_pace(run(profiler(at_hertz(2000)) + target("changes_pace"),
                       {.before_exec = [] { forbid_call(SYS_perf_event_open); }}));
  EXPECT_FALSE(was_tapped());
}

TEST_F(Taps, NoSampleGoesToALibraryThatCameLaterOrHadGone) {
  profile(at_hertz(2000),
          target("swaps_library", {target_path("library_alpha"), target_path("library_omega")}));
  const Folded profile = cpu();
  EXPECT_TRUE(was_tapped());
  EXPECT_TRUE(has_time(profile, "call_first;run_in;run;alpha", 750 * kMs));
  EXPECT_EQ(profile.under("call_second;run_in;run;alpha"), 0) << profile.text();
  EXPECT_EQ(profile.under("call_first;run_in;run;omega"), 0) << profile.text();
}

TEST_F(Taps, ASleeperWithATripwireGetsItsTime) {
  profile(at_hertz(1000), target("sleepers", {"400", "1", "1200"}));
  const Folded profile = cpu();
  EXPECT_TRUE(has_time(profile, "sleeper;woken_work", 300 * kMs));
  EXPECT_TRUE(has_time(profile, "busy", 1200 * kMs));
}

}  // namespace
}  // namespace hpcsample::test
