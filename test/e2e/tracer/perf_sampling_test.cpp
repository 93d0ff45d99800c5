#include <sys/syscall.h>

#include <filesystem>

#include "test/e2e/tracer/fixture.hpp"
#include "tracer/perf/sample_ring.hpp"

namespace hpcsample::test {
namespace {

class PerfSampling : public TracerTest {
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
    // Up to 32 periods pass before a poll notices that the samples have ceased.
    EXPECT_TRUE(has_time(profile, "main;in_kernel", 100 * kMs, 0.12));
    EXPECT_TRUE(has_time(profile, "main;under_huge_frame", 100 * kMs, 0.12));
    EXPECT_TRUE(has_time(wall(), "main;rest", figure(result.out, "rest ") * kMs));
    EXPECT_GT(profile.whole_share(), 0.995) << profile.text();
  }

  [[nodiscard]] bool used_perf() const {
    return !logged(out_, "samples from perf events: ").empty();
  }
};

TEST_F(PerfSampling, WhatASamplerCannotSeeStillGetsItsTime) {
  expect_each_pace(profile_as_user(at_hertz(2000), "changes_pace"));
  EXPECT_TRUE(used_perf());
}

TEST_F(PerfSampling, KernelTimeBeforeASleepDoesNotGoToWhatFollowsIt) {
  const Result result =
      profile_as_user(at_hertz(2000), "mixed_phases",
                      {"12", "computing:80", "long_calls:4", "sleeping:3", "computing_too:1.5"});
  ASSERT_TRUE(used_perf());
  // Each round can gain a period of 0.5 ms, but not the 4 ms in the kernel.
  EXPECT_LT(cpu().under("computing_too"),
            (figure(result.out, "computing_too: cpu ") + 12 * 0.5) * kMs);
}

TEST_F(PerfSampling, WithoutShortSlicesTheReportBoundsItsError) {
  const Command command = Command{temp_.install_hpcsample(), "-o", out_} + at_hertz(1000) +
                          Command{temp_.copy(target_path("mixed_phases"))};
  const auto report_on = [&](const Command& phases, std::string& truth) {
    std::filesystem::remove_all(out_);
    truth =
        run(command + phases, {.environment = {"HPCSAMPLE_SHORT_SLICE=0"}, .as_user = true}).out;
    return run({hpcsample_path(), "report", out_, "--width", "1000"}).out;
  };
  std::string truth;
  const std::string report = report_on({"150", "computing:2", "asking:2", "long_calls:4"}, truth);
  const double total = cpu().total();
  const double error = cpu().under("asking") - figure(truth, "asking: cpu ") * kMs;
  EXPECT_LT(100 * std::abs(error) / total, figure(report, "may be off by up to "));
  EXPECT_FALSE(mentions(report_on({"1", "computing:300"}, truth), "may be off"));
}

TEST_F(PerfSampling, OneLongSystemCallGetsAllItsTime) {
  const Result result =
      profile_as_user(at_hertz(1000), "mixed_phases", {"1", "computing:100", "one_call:400"});
  EXPECT_TRUE(has_time(cpu(), "one_call", figure(result.out, "one_call: cpu ") * kMs));
}

TEST_F(PerfSampling, SoItDoesWithStopsAlone) {
  const Result result = profile(by_stops(1000), target("mixed_phases", {"1", "one_call:400"}));
  EXPECT_TRUE(has_time(cpu(), "one_call", figure(result.out, "one_call: cpu ") * kMs));
}

TEST_F(PerfSampling, ATimeNamespaceChangesNoTime) {
  for (const char* offset : {"-20", "86400"}) {
    const Command shifted{"unshare", "-rTf", "--monotonic", offset};
    if (run(shifted + Command{"true"}).exit_code != 0) GTEST_SKIP() << "no time namespaces here";
    std::filesystem::remove_all(out_);
    const Result result =
        run(shifted + profiler(at_hertz(1000)) +
            target("mixed_phases", {"1", "computing:300", "sleeping:200", "computing_too:200"}));
    ASSERT_TRUE(used_perf()) << result.err;
    for (const std::string phase : {"computing", "sleeping", "computing_too"}) {
      EXPECT_TRUE(has_time(wall(), phase, figure(result.out, phase + ": wall ") * kMs)) << offset;
    }
  }
}

TEST_F(PerfSampling, TheSamplerOptionKeepsThemOff) {
  profile(by_stops(2000), target("gaps", {"300", "3"}));
  EXPECT_FALSE(used_perf());
}

TEST_F(PerfSampling, NothingIsLostWherePerfEventsAreForbidden) {
  expect_each_pace(run(profiler(at_hertz(2000)) + target("changes_pace"),
                       {.before_exec = [] { forbid_call(SYS_perf_event_open); }}));
  EXPECT_FALSE(used_perf());
}

TEST_F(PerfSampling, NoSampleGoesToALibraryThatCameLaterOrHadGone) {
  profile(at_hertz(2000),
          target("swaps_library", {target_path("library_alpha"), target_path("library_omega")}));
  const Folded profile = cpu();
  EXPECT_TRUE(used_perf());
  EXPECT_TRUE(has_time(profile, "call_first;run_in;run;alpha", 750 * kMs));
  EXPECT_EQ(profile.under("call_second;run_in;run;alpha"), 0) << profile.text();
  EXPECT_EQ(profile.under("call_first;run_in;run;omega"), 0) << profile.text();
}

TEST_F(PerfSampling, ASleeperWithAWakeupEventGetsItsTime) {
  profile(at_hertz(1000), target("sleepers", {"400", "1", "1200"}));
  EXPECT_TRUE(has_time(cpu(), "sleeper;woken_work", 300 * kMs));
}

}  // namespace
}  // namespace hpcsample::test
