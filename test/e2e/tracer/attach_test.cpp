#include <sys/syscall.h>

#include <csignal>
#include <random>
#include <thread>

#include "test/e2e/tracer/fixture.hpp"

namespace hpcsample::test {
namespace {

bool yama_restricts() { return read_file("/proc/sys/kernel/yama/ptrace_scope") == "1\n"; }

class Attach : public TracerTest {
 protected:
  /// Attaches again and again, and ends each at a random moment with one of `signals`.
  void harass(const std::string& write_size, const std::vector<int>& signals) const {
    const char* wanted = std::getenv("HPCSAMPLE_TEST_ATTACHES");
    const int rounds = wanted != nullptr ? std::stoi(wanted) : 20;
    Child service(target("busy_service", {write_size}));
    service.await_line("ready");
    std::minstd_rand random(rounds);
    for (int round = 0; round < rounds; ++round) {
      Child tracer(attacher(service.pid(), at_hertz(2000)));
      await_traced(service.pid());
      std::this_thread::sleep_for(std::chrono::microseconds(random() % 60'000));
      const int signal = signals[round % signals.size()];
      tracer.signal(signal);
      const Result result = tracer.wait();
      ASSERT_EQ(result.exit_code, signal == SIGKILL ? -1 : 0) << result.err;
      if (signal == SIGKILL) await_untraced(service.pid());  // The sampler follows in a moment.
      const char state = status_of(service.pid()).state;
      ASSERT_TRUE(state == 'S' || state == 'R' || state == 'D') << state << service.err();
    }
    service.close_input();
    const Result result = service.wait();
    EXPECT_EQ(result.exit_code, 0) << result.err;
  }

  void expect_refusal(const Result& result, const std::string& cause) const {
    EXPECT_EQ(result.exit_code, 125);
    EXPECT_TRUE(mentions(result.err, cause));
    EXPECT_NE(access(out_.c_str(), F_OK), 0);
  }

  [[nodiscard]] Result attach_as_user(pid_t pid) const {
    return run({temp_.install_hpcsample(), "-o", out_, "--attach", std::to_string(pid)},
               {.as_user = true});
  }
};

TEST_F(Attach, EndsAtRandomMomentsWithoutHarm) { harass("300000", {SIGINT, SIGTERM}); }

// Writes of this size are atomic, so that there is never a cut transfer to complete.
TEST_F(Attach, BeingKilledDoesNoHarm) { harass("4096", {SIGKILL}); }

TEST_F(Attach, EndsWithItsTargetAndTakesDescendantsBornMeanwhile) {
  Child shell(
      {"sh", "-c", "echo ready; read line; \"$0\" again; exit 4", target_path("known_times")});
  shell.await_line("ready");
  Child tracer(attacher(shell.pid(), at_hertz(1000)));
  await_traced(shell.pid());
  shell.send("go\n");
  EXPECT_EQ(tracer.wait().exit_code, 0);
  EXPECT_EQ(shell.wait().exit_code, 4);
  EXPECT_TRUE(has_time(cpu(), "main;image_work", 300 * kMs));
}

TEST_F(Attach, TakesRunningDescendantsForTheDuration) {
  if (yama_restricts() && geteuid() != 0) GTEST_SKIP() << "Yama keeps the shell's child from us";
  Child shell({"sh", "-c", "\"$0\"; exit", target_path("until_told")});
  const pid_t worker = std::stoi(shell.await_line("ready "));
  shell.await_line("worked 500 ms");
  const Result result = run(attacher(shell.pid(), {"--duration", "300ms"}));
  EXPECT_EQ(result.exit_code, 0) << result.err;
  EXPECT_EQ(status_of(worker).tracer, 0);
  EXPECT_GT(cpu().under("main;work"), 0);
  EXPECT_LT(cpu().total(), 500 * kMs) << "time from before the attach";
}

TEST_F(Attach, AStoppedProcessStaysStopped) {
  Child worker(target("until_told"));
  worker.await_line("worked 100 ms");
  worker.signal(SIGSTOP);
  await_state(worker.pid(), "T");
  EXPECT_EQ(run(attacher(worker.pid(), {"--duration", "300ms"})).exit_code, 0);
  await_state(worker.pid(), "T");
  EXPECT_GT(wall().under("main"), 0);
  EXPECT_LT(cpu().total(), 5 * kMs);
  worker.signal(SIGCONT);
  await_more_work(worker, 0);
}

TEST_F(Attach, ComingAndGoingDoNotWakeATimedWait) {
#ifdef SYS_epoll_wait
  constexpr long kEpollWait = SYS_epoll_wait;
#else
  constexpr long kEpollWait = SYS_epoll_pwait;
#endif
  Child waiter(target("long_wait", {"1000000"}));
  waiter.await_line("ready");
  await("the wait", [&] {
    const std::string call = read_file(tracer::proc_path(waiter.pid(), "syscall")).value_or("");
    return call.starts_with(std::to_string(kEpollWait) + " ");
  });
  const std::uint64_t sleeps = status_of(waiter.pid()).sleeps;
  EXPECT_EQ(run(attacher(waiter.pid(), {"--duration", "200ms"})).exit_code, 0);
  EXPECT_EQ(status_of(waiter.pid()).sleeps, sleeps);
  EXPECT_GT(wall().under("main;epoll_wait") + wall().under("main;epoll_pwait"), 0);
}

TEST_F(Attach, LeavesAThreadInUninterruptibleSleep) {
  Child sleeper(target("uninterruptible"));
  sleeper.await_line("ready");
  await_state(sleeper.pid(), "D");
  EXPECT_EQ(run(attacher(sleeper.pid(), {"--duration", "200ms"})).exit_code, 0);
  EXPECT_GT(wall().under("main;stuck"), 0);
  sleeper.close_input();
  EXPECT_EQ(sleeper.wait().exit_code, 0);
}

TEST_F(Attach, WorksAfterTheLeaderHasExited) {
  Child program(target("leader_exits"));
  program.await_line("ready");
  await_state(program.pid(), "Z");
  Child tracer(attacher(program.pid(), at_hertz(1000)));
  await_traced(tracer::list_threads(program.pid()).back());
  program.close_input();
  EXPECT_EQ(tracer.wait().exit_code, 0);
  EXPECT_EQ(program.wait().exit_code, 42);
  EXPECT_TRUE(has_time(cpu(), "survivor", 300 * kMs, 0.1));
}

TEST_F(Attach, NamesAProcessThatDoesNotExist) {
  Child gone({"true"});
  gone.wait();
  expect_refusal(run(attacher(gone.pid())), "no such process");
}

TEST_F(Attach, NamesTheTracerThatCameFirst) {
  Child first({hpcsample_path(), "-o", temp_ / "first", target_path("until_told")});
  const pid_t program = std::stoi(first.await_line("ready "));
  const pid_t sampler = status_of(status_of(program).tracer).process;
  expect_refusal(run(attacher(program)),
                 "process " + std::to_string(sampler) + " (hpcsample) is already");
}

TEST_F(Attach, NamesAnotherUser) {
  if (geteuid() != 0) GTEST_SKIP() << "it takes root to start processes as two users";
  Child roots(target("long_wait", {"1000000"}));
  roots.await_line("ready");
  expect_refusal(attach_as_user(roots.pid()), "another user, root");
}

TEST_F(Attach, NamesAProcessThatIsNotDumpable) {
  Child secretive({temp_.copy(target_path("not_dumpable"))}, {.as_user = true});
  secretive.await_line("ready");
  expect_refusal(attach_as_user(secretive.pid()), "not dumpable");
}

TEST_F(Attach, NamesYama) {
  if (!yama_restricts()) GTEST_SKIP() << "kernel.yama.ptrace_scope is not 1";
  Child waiter({temp_.copy(target_path("long_wait")), "1000000"},
               {.as_user = true, .before_exec = [] { prctl(PR_SET_PTRACER, 0); }});
  waiter.await_line("ready");
  expect_refusal(attach_as_user(waiter.pid()), "ptrace_scope is 1");
}

TEST_F(Attach, NamesASeccompFilter) {
  // A sanitizer build of hpcsample needs ptrace for its own leak check.
  const Launch confined{.environment = {"LSAN_OPTIONS=detect_leaks=0"},
                        .before_exec = [] { forbid_call(SYS_ptrace); }};
  Child waiter(target("long_wait", {"1000000"}));
  waiter.await_line("ready");
  expect_refusal(run(attacher(waiter.pid()), confined), "seccomp");
  const Result launch = run(profiler() + Command{"echo", "started"}, confined);
  expect_refusal(launch, "seccomp");
  EXPECT_EQ(launch.out, "");
}

}  // namespace
}  // namespace hpcsample::test
