#include <gtest/gtest.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <filesystem>

#include "fnbounds/base/file.hpp"
#include "output/format/reader.hpp"
#include "output/format/trace.hpp"
#include "test/support/folded.hpp"
#include "test/support/workspace.hpp"

namespace hpcsample::test {
namespace {

/// As container runtimes do.
void forbid_perf_events() {
  std::array<sock_filter, 4> filter = {
      {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
       BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
       BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
       BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
  const sock_fprog program{filter.size(), filter.data()};
  ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  ::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}

class CounterRuns : public testing::Test {
 protected:
  Result profile(const Command& arguments, const Launch& launch = {.as_user = true}) {
    return run(Command{hpcsample_, "-o", directory_} + arguments, launch);
  }

  static int paranoia() {
    return std::stoi(read_file("/proc/sys/kernel/perf_event_paranoid").value_or("9"));
  }

  const TempDir folder_;
  const std::string hpcsample_ = folder_.install_hpcsample();
  const std::string directory_ = folder_ / "m";
};

/// For the tests that need the kernel to allow perf events, as root where a user may not.
class CounterSamples : public CounterRuns {
 protected:
  void SetUp() override {
    if (run({hpcsample_, "-L"}, launch_).out.find("page-faults") == std::string::npos) {
      GTEST_SKIP() << "this machine forbids perf events";
    }
  }

  const Launch launch_{.as_user = paranoia() <= 2};
};

TEST_F(CounterSamples, PageFaultsGoToTheFunctionsThatTookThem) {
  // At this period the buffer holds 0.3 s of the run, so a busy machine loses no boundary.
  const Result result =
      profile({"-e", "page-faults@1000", folder_.copy(target_path("touch_pages"))}, launch_);
  ASSERT_EQ(result.exit_code, 0) << result.err;
  const Folded faults = Folded::of(directory_, {"--metric", "page-faults"});
  EXPECT_NEAR(faults.under("main;touch_many"), 60'000, 3000) << faults.text();
  EXPECT_NEAR(faults.under("main;touch_few"), 30'000, 1500) << faults.text();
  EXPECT_NEAR(faults.total(), 90'000, 500);
}

TEST_F(CounterSamples, SeveralRunBesideTheTimersInEveryThreadAndProcess) {
  const Result result = profile({"-e", "CPUTIME", "-e", "perf::cpu-clock@f500", "-e",
                                 "minor-faults@1", folder_.copy(target_path("varied_work"))},
                                launch_);
  ASSERT_EQ(result.exit_code, 0) << result.err;
  const auto files = output::list_profiles(directory_);
  ASSERT_EQ(files.size(), 3U);
  for (const std::string& file : files) {
    const output::Profile thread = output::read_profile(file);
    ASSERT_EQ(thread.metrics.size(), 3U);
    EXPECT_TRUE(thread.metrics[1].by_frequency);
    EXPECT_GT(thread.metrics[1].samples, 20U) << file;
  }
  // The clock also runs while a hypervisor has taken the CPU, so it has no upper bound.
  const Folded clock = Folded::of(directory_, {"--metric", "perf::cpu-clock"});
  EXPECT_GT(clock.under("wander"), 0.8e6) << clock.text();
  EXPECT_GT(clock.whole_share(), 0.98);
  EXPECT_GT(Folded::of(directory_, {"--metric", "minor-faults"}).total(), 10);
}

TEST_F(CounterSamples, AProcessThatIsOverAtOnceStillHasWholeStacks) {
  const std::string script = "for round in $(seq 20); do /bin/true; done";
  ASSERT_EQ(profile({"-e", "page-faults@10", "bash", "-c", script}, launch_).exit_code, 0);
  const Folded faults = Folded::of(directory_, {"--metric", "page-faults", "--process", "true"});
  EXPECT_GT(faults.whole_share(), 0.95) << faults.text();
}

TEST_F(CounterSamples, WithoutTimersTheFirstCounterIsTraced) {
  ASSERT_EQ(profile({"-t", "-e", "task-clock", folder_.copy(target_path("varied_work"))}, launch_)
                .exit_code,
            0);
  const std::string file = output::list_profiles(directory_).at(0);
  const output::Profile thread = output::read_profile(file);
  std::uint64_t records = 0;
  output::read_trace(file, thread, [&](const output::TraceRecord& record) {
    records += thread.nodes[record.node].kind == output::NodeKind::kNoActivity ? 0 : 1;
  });
  EXPECT_GT(records, 20U);
  EXPECT_EQ(records, thread.extras->statistics.samples());
}

TEST_F(CounterRuns, AnUnknownEventStopsTheRunBeforeTheProgramStarts) {
  const Result result = profile({"-e", "no-such-counter", "echo", "started"});
  EXPECT_EQ(result.exit_code, 125);
  EXPECT_EQ(result.out, "");
  EXPECT_NE(result.err.find("cannot sample no-such-counter"), std::string::npos) << result.err;
  EXPECT_FALSE(std::filesystem::exists(directory_));
}

TEST_F(CounterSamples, AnEventThatNeedsPrivilegeNamesTheSetting) {
  const Result result = profile({"-e", "context-switches", "true"});
  EXPECT_EQ(result.exit_code, paranoia() > 1 ? 125 : 0) << result.err;
  EXPECT_EQ(result.err.find("perf_event_paranoid is") != std::string::npos, paranoia() > 1)
      << result.err;
}

TEST_F(CounterRuns, WherePerfEventsAreForbiddenTheTimersStillWork) {
  const Launch sandboxed{.as_user = true, .before_exec = forbid_perf_events};
  const Result refused = profile({"-e", "page-faults", "echo", "started"}, sandboxed);
  EXPECT_EQ(refused.exit_code, 125);
  EXPECT_EQ(refused.out, "");
  EXPECT_NE(refused.err.find("seccomp"), std::string::npos) << refused.err;
  EXPECT_EQ(profile({folder_.copy(target_path("varied_work"))}, sandboxed).exit_code, 0);
  // What a stalled tracer does not see is kept as <not sampled>.
  const Folded time = Folded::of(directory_);
  EXPECT_GT(time.total(), 0.88e6);
  EXPECT_GT(time.under("wander"), 0.9 * (time.total() - time.under("<not sampled>")));
}

}  // namespace
}  // namespace hpcsample::test
