#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <random>
#include <thread>

#include "fnbounds/base/error.hpp"
#include "test/e2e/supervisor/processes.hpp"

namespace hpcsample::test {
namespace {

/// As a full table of tasks would, but processes can still be made.
void forbid_threads() {
  std::array<sock_filter, 8> rules{
      {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
       BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clone3, 0, 1),
       BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
       BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clone, 0, 3),
       BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args)),
       BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, CLONE_THREAD, 0, 1),
       BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EAGAIN),
       BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
  const sock_fprog filter{static_cast<unsigned short>(rules.size()), rules.data()};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

class SamplerDeath : public TracerTest {
 protected:
  /// The program was not hurt, its status comes through, and one line tells the cause.
  static void expect_survival(Child& child, const std::string& cause) {
    await_message(child, "hpcsample: the sampler ");
    child.close_input();
    const Result result = child.wait();
    EXPECT_EQ(result.exit_code, 7);
    EXPECT_TRUE(mentions(result.err, cause));
    EXPECT_EQ(split(result.err, '\n').size(), 1U) << result.err;
  }

  void await_checkpoint() const {
    await("a checkpoint", [&] { return !files_in(out_, ".hpcrun").empty(); });
  }

  void expect_incomplete_profile() const {
    const Result report = run({hpcsample_path(), "report", out_, "--format", "json"});
    EXPECT_EQ(report.exit_code, 0) << report.err;
    EXPECT_THAT(report.out, testing::ContainsRegex("\"complete\": ?false"));
  }
};

class SamplerKilled : public SamplerDeath, public testing::WithParamInterface<int> {};

TEST_P(SamplerKilled, TheCommandRunsOnAndKeepsItsParent) {
  Child child(profiler(by_stops(2000)) + target("watches_parent"));
  const pid_t program = await_ready(child);
  const pid_t sampler = sampler_of(child);
  const pid_t helper = child_named(sampler, "hpcfnbounds");
  await_checkpoint();
  kill(sampler, GetParam());
  await_untraced(program);
  await("the helper to be reaped", [&] { return !tracer::read_status(helper); });
  expect_survival(child, "killed by " + signal_name(GetParam()));
  expect_incomplete_profile();
}

INSTANTIATE_TEST_SUITE_P(By, SamplerKilled, testing::Values(SIGKILL, SIGABRT, SIGBUS));

TEST_F(SamplerDeath, AtAnyMomentLosesNoStatusAndLeavesNoChild) {
  const char* wanted = std::getenv("HPCSAMPLE_TEST_KILLS");
  const int rounds = wanted != nullptr ? std::stoi(wanted) : 40;
  ASSERT_EQ(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
  std::minstd_rand random(rounds);
  for (int round = 0; round < rounds; ++round) {
    Child child(profiler(by_stops(2000)) + Command{"-q", "sh", "-c", "echo ran; read x; exit 7"});
    std::vector<pid_t> children;
    while (children.empty() && !status_of(child.pid()).is_dead()) {
      children = tracer::list_children(child.pid());
    }
    ASSERT_FALSE(children.empty()) << child.err();
    if (round % 2 == 0) {
      child.await_line("ran");
      child.close_input();
    }
    std::this_thread::sleep_for(std::chrono::microseconds(random() % (1U << random() % 16)));
    if (status_of(children[0]).parent == child.pid()) kill(children[0], SIGKILL);
    child.close_input();
    const Result result = child.wait();
    ASSERT_EQ(result.exit_code, 7) << "round " << round << ": " << result.err;
    ASSERT_EQ(result.out, "ran\n");
    const std::vector<pid_t> left = tracer::list_children(getpid());
    ASSERT_TRUE(left.empty()) << status_of(left[0]).name << " is left; " << result.err;
  }
  prctl(PR_SET_CHILD_SUBREAPER, 0);
}

TEST_F(SamplerDeath, AtTheLimitOnCpuTimeSendsTheCommandNoSignal) {
  Child child(profiler(by_stops(5000)) + target("ever_new_paths"));
  await_ready(child);
  const rlimit seconds{0, 1};
  ASSERT_EQ(prlimit(sampler_of(child), RLIMIT_CPU, &seconds, nullptr), 0);
  expect_survival(child, "ulimit -t");
}

TEST_F(SamplerDeath, OutOfMemory) {
  // Further arenas would have 64 MB each in reserve. Without -r, the tree would stay small.
  Child child(profiler(by_stops(2000) + Command{"-r"}) + target("ever_new_paths"),
              {.environment = {"MALLOC_ARENA_MAX=1"}});
  await_ready(child);
  await_checkpoint();
  const rlimit nothing_more{0, 0};
  ASSERT_EQ(prlimit(sampler_of(child), RLIMIT_AS, &nothing_more, nullptr), 0);
  await_message(child, "hpcsample: the sampler ");
  child.close_input();
  EXPECT_EQ(child.wait().exit_code, 7);
  expect_incomplete_profile();
}

TEST_F(SamplerDeath, WhenNoThreadCanStartTheCommandRunsUnprofiled) {
  Child child(profiler() + target("watches_parent"), {.before_exec = forbid_threads});
  expect_survival(child, "runs without being profiled");
}

TEST_F(SamplerDeath, EndsAnAttachWithAFailure) {
  Child program(target("watches_parent"));
  Child first(attacher(await_ready(program)));
  await_traced(program.pid());
  await_checkpoint();
  kill(sampler_of(first), SIGKILL);
  const Result result = first.wait();
  EXPECT_EQ(result.exit_code, 125);
  EXPECT_TRUE(mentions(result.err, "the sampler was killed by SIGKILL; the program runs on"));
  expect_incomplete_profile();
  program.close_input();
  EXPECT_EQ(program.wait().exit_code, 7);
}

TEST_F(SamplerDeath, LeavesTheAbortTimeoutInForce) {
  Child child(profiler() + target("watches_parent"), {.environment = {"HPCRUN_ABORT_TIMEOUT=1"}});
  await_ready(child);
  kill(sampler_of(child), SIGKILL);
  EXPECT_EQ(child.wait().signal, SIGTERM);
}

}  // namespace
}  // namespace hpcsample::test
