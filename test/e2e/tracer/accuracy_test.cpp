#include <sys/resource.h>

#include <future>

#include "test/e2e/tracer/fixture.hpp"
#include "tracer/proc/cpus.hpp"

namespace hpcsample::test {
namespace {

class Accuracy : public TracerTest {
 protected:
  void expect_known_times() const {
    const Folded profile = cpu();
    for (const auto& [function, ms] : {std::pair{"first_thread", 300},
                                       {"second_thread", 400},
                                       {"main;main_work", 500},
                                       {"main;child_work", 300},
                                       {"main;image_work", 300}}) {
      EXPECT_TRUE(has_time(profile, function, ms * kMs));
    }
    EXPECT_LT(profile.under("rest"), 10 * kMs);
    EXPECT_GT(profile.whole_share(), 0.99) << profile.text();
    EXPECT_EQ(files_in(out_, ".hpcrun").size(), 5U);
    EXPECT_EQ(files_in(out_, ".log").size(), 3U);
  }
};

TEST_F(Accuracy, ThreadsAForkAndAnExecGetTheirTimes) {
  const Result result = profile(at_hertz(1000), target("known_times"));
  expect_known_times();
  const double rest = figure(result.out, "rest ") * kMs;
  EXPECT_TRUE(has_time(wall(), "main;rest", rest, 0.1));
}

TEST_F(Accuracy, AStaticProgramRunByAUserGetsItsTimes) {
  const Result result = profile_as_user(at_hertz(1000), "known_times_static");
  expect_known_times();
  for (const std::string& part : {std::string("whole stacks"), std::string(" Hz"),
                                  std::string("main_work"), "next: hpcsample report " + out_}) {
    EXPECT_TRUE(mentions(result.err, part));
  }
}

TEST_F(Accuracy, BlockedThreadsHaveWholeStacksInFramePointerCode) {
  profile({}, target("blocked_frame_pointers"));
  const Folded profile = wall();
  for (const char* function : {"in_read", "in_sleep", "in_epoll"}) {
    EXPECT_GT(profile.under(function), 400 * kMs) << profile.text();
  }
  EXPECT_GT(profile.whole_share(), 0.9) << profile.text();
}

/// These need the sampler at its real speed, so they do not run under a sanitizer.
using Scale = TracerTest;

TEST_F(Scale, ThreadsShorterThanAPeriodKeepAllTheirTime) {
  const Result result = profile({}, target("short_threads", {"10000", "0.05"}));
  const double kernel = figure(result.out, "cpu ") * kMs;
  const Folded profile = cpu();
  EXPECT_NEAR(profile.total(), kernel, 0.02 * kernel);
  EXPECT_GT(profile.under("<not sampled>"), 0);
  EXPECT_GT(wall().total(), 0.98 * figure(result.out, "within ") * kMs);
  EXPECT_LT(wall().total(), 1.1 * figure(result.out, "outside ") * kMs);
  EXPECT_LT(files_in(out_, ".hpcrun").size(), 100U);
}

TEST_F(Scale, ASleeperAmongThousandsGetsItsTimeUnderTheDefaultFileLimit) {
  const auto limit_files = [] {
    const rlimit files{1024, 1024};
    setrlimit(RLIMIT_NOFILE, &files);
  };
  const Result result =
      run(profiler() + target("sleepers", {"2000", "2", "1800"}), {.before_exec = limit_files});
  ASSERT_EQ(result.exit_code, 0) << result.err;
  EXPECT_TRUE(mentions(result.err, "2003 threads"));
  const Folded profile = cpu();
  EXPECT_TRUE(has_time(profile, "sleeper;woken_work", 300 * kMs, 0.1));
  EXPECT_TRUE(has_time(profile, "busy", 3600 * kMs));
  EXPECT_GT(wall().whole_share(), 0.99);
}

TEST_F(Scale, TheBirthOfACrowdTakesNoSamplesFromABusyThread) {
  profile(at_hertz(1000), target("sleepers", {"400", "1", "1200"}));
  EXPECT_TRUE(has_time(cpu(), "busy", 1200 * kMs));
}

TEST_F(Scale, ThousandsOfThreadsAreBornAndReapedBetweenLongRounds) {
  const Result result = profile(at_hertz(5000), target("sleepers", {"3000", "1", "30"}));
  EXPECT_TRUE(mentions(result.err, "3002 threads"));
}

TEST_F(Scale, AHugeStackLowersTheRateAndKeepsTheTotal) {
  const Result result = profile({}, target("deep_stack"));
  EXPECT_TRUE(mentions(result.err, "lowered the sampling rate"));
  const Folded profile = cpu();
  EXPECT_NEAR(profile.total(), 1410 * kMs, 0.02 * 1410 * kMs);
  EXPECT_GT(profile.under("deep_work"), profile.under("shallow_work"));
}

TEST_F(Scale, AnAbsurdRateStillLetsTheProgramFinish) {
  const Result result = profile({"-e", "CPUTIME@10"}, target("poll_loop", {"getppid", "200"}));
  EXPECT_TRUE(mentions(result.err, "lowered the sampling rate"));
}

class Bias : public TracerTest {
 protected:
  /// `part` must have its true share of `part` and `rest`: within 2 points and 4 standard errors.
  void expect_true_share(const Result& result, const std::string& part,
                         const std::string& rest) const {
    const double truth = figure(result.out, "truth ");
    const double samples = figure(result.err, "thread\n");
    const Folded profile = cpu();
    const double share = profile.under(part) / (profile.under(part) + profile.under(rest));
    const double most =
        mentions(result.out, "at most ") ? std::max(truth, figure(result.out, "at most ")) : truth;
    const auto margin = [&](double true_share) {
      return 0.02 + 4 * std::sqrt(1.5 * true_share * (1 - true_share) / samples);
    };
    EXPECT_GT(share, truth - margin(truth)) << result.out << result.err;
    EXPECT_LT(share, most + margin(most)) << result.out << result.err;
  }
};

TEST_F(Bias, APollingLoopIsNotBlamedOnItsCall) {
  expect_true_share(profile(by_stops(2000), target("poll_loop", {"getppid", "1000", "pinned"})),
                    "ask", "compute");
}

TEST_F(Bias, APollingLoopIsNotBlamedOnItsYield) {
  if (!std::async(std::launch::async, tracer::request_short_slice).get()) {
    GTEST_SKIP() << "this kernel has no short time slices";
  }
  expect_true_share(profile(by_stops(2000), target("poll_loop", {"sched_yield", "2000", "pinned"})),
                    "ask", "compute");
}

TEST_F(Bias, PhasesInStepWithThePeriodDoNotAlias) {
  expect_true_share(profile(by_stops(1000), target("in_step", {"1000", "1"})), "first", "second");
}

TEST_F(Bias, NorDoTheyWithAPerfSampler) {
  expect_true_share(profile_as_user(at_hertz(1000), "in_step", {"1500", "1"}), "first", "second");
}

TEST_F(Bias, APerfSamplerDoesNotHideTheCallOfAPollingLoop) {
  expect_true_share(profile_as_user(at_hertz(2000), "poll_loop", {"getppid", "1000", "pinned"}),
                    "ask", "compute");
}

TEST_F(Bias, TheEndsOfBurstsAreNotFavoured) {
  expect_true_share(profile({"-e", "CPUTIME@f1000"}, target("bursts", {"1000", "0.8"})), "first",
                    "second");
}

TEST_F(Scale, ProgramsOfATreeEachGetTheirFiles) {
  profile({}, target("spawner", {"30", "/bin/true"}));
  std::size_t images = 0;
  for (const std::string& log : files_in(out_, ".log"))
    images += base_name(log).starts_with("true-") ? 1 : 0;
  EXPECT_EQ(images, 30U);
}

}  // namespace
}  // namespace hpcsample::test
