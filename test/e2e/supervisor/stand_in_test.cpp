#include <sys/ptrace.h>
#include <sys/wait.h>

#include "test/e2e/supervisor/processes.hpp"

namespace hpcsample::test {
namespace {

class StandIn : public TracerTest {
 protected:
  /// Holds every thread of the sampler as a debugger would, so that SIGCONT does not help, sends
  /// SIGTERM to `receiver`, and returns when the sampler has been killed.
  static void terminate_while_stuck(pid_t sampler, pid_t receiver) {
    std::vector<pid_t> threads = tracer::list_threads(sampler);
    std::erase_if(threads, [](pid_t tid) { return ptrace(PTRACE_SEIZE, tid, 0, 0) != 0; });
    ASSERT_GT(threads.size(), 1U);
    for (const pid_t tid : threads) ptrace(PTRACE_INTERRUPT, tid, 0, 0);
    for (const pid_t tid : threads) waitpid(tid, nullptr, __WALL);
    kill(receiver, SIGTERM);
    await("the sampler's end", [&] {
      std::erase_if(threads, [](pid_t tid) { return waitpid(tid, nullptr, __WALL | WNOHANG); });
      return threads.empty();
    });
  }
};

TEST_F(StandIn, RelaysASignalWhileTheSamplerWaitsForItsHelper) {
  const std::string script =
      R"(trap 'echo told; exit 5' TERM; echo ready $$; read x; exec 3<&0; "$0" <&3 & wait)";
  Child child(profiler() + Command{"sh", "-c", script, target_path("watches_parent")});
  await_ready(child);
  const pid_t helper = child_named(sampler_of(child), "hpcfnbounds");
  kill(helper, SIGSTOP);
  child.send("go\n");
  await("the program to start", [&] { return split(child.out(), '\n').size() == 2; });
  kill(sampler_of(child), SIGTERM);
  await_message(child, "the sampler got SIGTERM and ends the profile");
  child.signal(SIGTERM);
  child.await_line("told");
  kill(helper, SIGCONT);
  EXPECT_EQ(child.wait().exit_code, 5);
}

TEST_F(StandIn, ContinuesAStoppedSampler) {
  Child child(profiler() + target("watches_parent"));
  await_ready(child);
  kill(sampler_of(child), SIGSTOP);
  child.signal(SIGTERM);
  const Result result = child.wait();
  EXPECT_EQ(result.signal, SIGTERM);
  EXPECT_TRUE(mentions(result.err, "next: hpcsample report"));
}

TEST_F(StandIn, EndsAStuckSamplerThatKeepsTheCommandFromASignal) {
  Child child(profiler() + target("watches_parent"));
  await_ready(child);
  terminate_while_stuck(sampler_of(child), child.pid());
  const Result result = child.wait();
  EXPECT_EQ(result.signal, SIGTERM);
  EXPECT_TRUE(mentions(result.err, "kept the command from a signal"));
}

TEST_F(StandIn, EndsAStuckSamplerThatKeepsADescendantFromASignal) {
  const std::string script = R"(trap '' TERM; env --default-signal "$0"; exit $?)";
  Child child(profiler() + Command{"sh", "-c", script, target_path("watches_parent")});
  await_ready(child);
  terminate_while_stuck(sampler_of(child), -child.pid());
  EXPECT_EQ(child.wait().exit_code, 128 + SIGTERM);
}

TEST_F(StandIn, DoesNotTakeAJobStopForAStuckSampler) {
  const std::string script = R"(trap '' USR1; "$0"; exit $?)";
  Child child(profiler() + Command{"sh", "-c", script, target_path("watches_parent")});
  const pid_t stopped = await_ready(child);
  kill(stopped, SIGSTOP);
  child.signal(SIGUSR1);
  ASSERT_EQ(run({"sleep", "2.2"}).exit_code, 0);  // Longer than any hold is borne.
  EXPECT_NE(status_of(stopped).tracer, 0);
  kill(stopped, SIGCONT);
  child.close_input();
  EXPECT_EQ(child.wait().exit_code, 7);
}

TEST_F(StandIn, ASignalToEveryHpcsampleOrToTheParentArrivesOnce) {
  Child child(profiler() + target("signal_counter", {"handler"}));
  const pid_t program = await_ready(child);
  const pid_t sampler = sampler_of(child);
  for (const pid_t receiver : {sampler, child.pid()}) kill(receiver, SIGRTMIN);
  child.await_line("count 1.");
  kill(status_of(program).parent, SIGRTMIN);
  child.await_line("count 2.");
  for (const pid_t receiver : {sampler, child.pid()}) kill(receiver, SIGTERM);
  EXPECT_EQ(child.await_line("total "), "2 by " + std::to_string(SIGTERM));
  const Result result = child.wait();
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_FALSE(mentions(result.err, "the sampler"));
}

TEST_F(StandIn, WhatTheCommandSendsItsParentDoesNotComeBackOrLoseItsStatus) {
  for (const std::string signal : {"TERM", "KILL"}) {
    const Command command{"sh", "-c", "kill -" + signal + " $PPID; sleep 0.2; exit 7"};
    EXPECT_EQ(run(profiler() + command).exit_code, 7) << signal;
  }
}

TEST_F(StandIn, CtrlCEndsARunWhoseHelperIsSlowToStart) {
  const std::string helper = temp_ / "helper";
  ASSERT_EQ(
      run({"sh", "-c", R"(printf '#!/bin/sh\nexec sleep 100\n' >$0; chmod +x $0)", helper}).err,
      "");
  Child waiter(target("long_wait", {"1000000"}));
  for (const Command& command : {profiler() + Command{"echo", "ran"}, attacher(waiter.pid())}) {
    Child child(command, {.environment = {"HPCRUN_FNBOUNDS_CMD=" + helper},
                          .before_exec = [] { std::signal(SIGINT, SIG_DFL); }});
    const pid_t sleeper = child_named(sampler_of(child), "sleep");
    kill(-child.pid(), SIGINT);
    const Result result = child.wait();
    EXPECT_EQ(result.signal, SIGINT);
    EXPECT_EQ(result.out + result.err, "");
    EXPECT_FALSE(tracer::read_status(sleeper));
  }
}

}  // namespace
}  // namespace hpcsample::test
