#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>

#include "test/e2e/tracer/fixture.hpp"

namespace hpcsample::test {
namespace {

class LifeCycle : public TracerTest {
 protected:
  /// The samples that a report finds in `work` right now, in microseconds.
  [[nodiscard]] double work_on_disk() const {
    return files_in(out_, ".hpcrun").empty() ? 0 : cpu().under("work");
  }
};

TEST_F(LifeCycle, StreamsEnvironmentAndExitCodePassThrough) {
  Child child(
      profiler({"-q"}) + Command{"sh", "-c", "read line; echo $line $WORD; echo aside >&2; exit 9"},
      {.environment = {"WORD=world"}});
  child.send("hello\n");
  const Result result = child.wait();
  EXPECT_EQ(result.exit_code, 9);
  EXPECT_EQ(result.out, "hello world\n");
  EXPECT_EQ(result.err, "aside\n");
}

TEST_F(LifeCycle, ACrashEndsHpcsampleByTheSameSignal) {
  EXPECT_EQ(run(profiler() + Command{"sh", "-c", "kill -SEGV $$"}).signal, SIGSEGV);
  EXPECT_EQ(files_in(out_, ".hpcrun").size(), 1U);
}

TEST_F(LifeCycle, ACommandThatCannotRunLeavesNothing) {
  EXPECT_EQ(run(profiler() + Command{"no-such-program-anywhere"}).exit_code, 127);
  EXPECT_EQ(run(profiler() + Command{"/etc/passwd"}).exit_code, 126);
  const std::string script = temp_ / "script";
  ASSERT_EQ(run({"sh", "-c", "echo '#!/no/such/shell' >$0; chmod +x $0", script}).exit_code, 0);
  const Result result = run(profiler() + Command{script});
  EXPECT_EQ(result.exit_code, 127);
  EXPECT_TRUE(mentions(result.err, "interpreter"));
  EXPECT_NE(access(out_.c_str(), F_OK), 0);
}

TEST_F(LifeCycle, TheProgramInheritsNothingOfOurs) {
  const Launch odd{.before_exec = [] {
    std::signal(SIGCHLD, SIG_IGN);
    std::signal(SIGRTMAX - 1, SIG_IGN);
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGUSR1);
    sigprocmask(SIG_BLOCK, &blocked, nullptr);
    const rlimit files{500, 1000};
    setrlimit(RLIMIT_NOFILE, &files);
    dup2(STDOUT_FILENO, 77);
    for (const int fd : {0, 1, 2}) close(fd);
  }};
  ASSERT_EQ(run(target("inheritance", {temp_ / "alone"}), odd).exit_code, 0);
  ASSERT_EQ(run(profiler() + target("inheritance", {temp_ / "traced"}), odd).exit_code, 0);
  EXPECT_EQ(read_file(temp_ / "traced"), read_file(temp_ / "alone"));
  EXPECT_GT(cpu().under("main"), 50 * kMs);
}

TEST_F(LifeCycle, AReaderSeesTheEndOfOutputWhenTheProgramClosesIt) {
  const std::string script = R"("$@" sh -c 'exec >&-; cat >/dev/null' | { cat; echo ended; })";
  Child child(Command{"sh", "-c", script, "sh"} + profiler());
  child.await_line("ended");
  child.close_input();
  EXPECT_EQ(child.wait().exit_code, 0);
}

TEST_F(LifeCycle, AThreadThatIsNotTheLeaderExecs) {
  EXPECT_EQ(run(profiler(at_hertz(1000)) + target("exec_from_thread")).exit_code, 42);
  const Folded profile = cpu();
  EXPECT_TRUE(has_time(profile, "before_exec", 200 * kMs, 0.1));
  EXPECT_TRUE(has_time(profile, "after_exec", 200 * kMs, 0.1));
}

TEST_F(LifeCycle, TheLeaderExitsFirst) {
  EXPECT_EQ(run(profiler(at_hertz(1000)) + target("leader_exits")).exit_code, 42);
  EXPECT_TRUE(has_time(cpu(), "survivor", 300 * kMs, 0.1));
  EXPECT_GT(cpu().whole_share(), 0.95);
}

TEST_F(LifeCycle, ADaemonIsProfiledAndLivesOn) {
  Child child(profiler(at_hertz(1000)) + target("leaves_daemon"));
  const pid_t daemon = std::stoi(child.await_line("daemon "));
  EXPECT_EQ(child.wait().exit_code, 3);
  EXPECT_EQ(status_of(daemon).tracer, 0);
  child.close_input();
  child.await_line("daemon done");
  EXPECT_TRUE(has_time(cpu(), "daemon_work", 200 * kMs, 0.1));
}

TEST_F(LifeCycle, SigkillInTheMiddleOfSamplingIsPassedOn) {
  for (int round = 0; round < 5; ++round) {
    Child child(profiler(by_stops(20000)) + target("until_told"));
    const pid_t program = std::stoi(child.await_line("ready "));
    await_state(program, "tR");
    kill(program, SIGKILL);
    EXPECT_EQ(child.wait().signal, SIGKILL);
  }
}

TEST_F(LifeCycle, TheProgramOutlivesHpcsample) {
  Child child(profiler(by_stops(5000)) + target("until_told"));
  const pid_t program = std::stoi(child.await_line("ready "));
  await_more_work(child, 0);
  const std::vector<pid_t> children = tracer::list_descendants(child.pid());
  child.signal(SIGKILL);
  child.wait();
  await_more_work(child, 0);
  for (const pid_t helper : children) {
    if (helper != program) await_state(helper, "ZX");
  }
  child.close_input();
  child.await_line("done");
}

TEST_F(LifeCycle, KillingEverythingLeavesACheckpoint) {
  Child child(profiler() + target("until_told"));
  await("a checkpoint", [&] { return work_on_disk() > 0; });
  const double seen_while_running = work_on_disk();
  kill(-child.pid(), SIGKILL);
  child.wait();
  EXPECT_GE(work_on_disk(), seen_while_running);
}

TEST_F(LifeCycle, SigtermBringsTheFilesUpToDateEvenIfTheProgramStays) {
  Child child(profiler() + target("until_told"));
  child.await_line("worked 300 ms");
  child.signal(SIGTERM);
  await("the checkpoint", [&] { return work_on_disk() > 250 * kMs; });
  child.close_input();
  EXPECT_EQ(child.wait().exit_code, 0);
}

TEST_F(LifeCycle, AfterTheDurationTheProgramRunsOnUntraced) {
  Child child(profiler({"--delay", "100ms", "--duration", "300ms"}) + target("until_told"));
  const pid_t program = std::stoi(child.await_line("ready "));
  await("the summary", [&] { return mentions(child.err(), "next: "); });
  await_untraced(program);
  await_more_work(child, 400);
  child.close_input();
  EXPECT_EQ(child.wait().exit_code, 0);
  EXPECT_GT(cpu().under("work"), 0);
  EXPECT_LT(cpu().total(), 450 * kMs);
}

TEST_F(LifeCycle, TheAbortTimeoutEndsTheProgramWithItsDataWritten) {
  Child child(profiler() + target("long_wait", {"1000000"}),
              {.environment = {"HPCRUN_ABORT_TIMEOUT=1"}});
  EXPECT_EQ(child.wait().signal, SIGTERM);
  EXPECT_GT(wall().under("epoll_wait"), 0);
}

}  // namespace
}  // namespace hpcsample::test
