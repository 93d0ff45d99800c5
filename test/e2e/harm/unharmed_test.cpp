// Programs that a stop or a repair could hurt. Each judges its own calls.

#include "test/e2e/tracer/fixture.hpp"
#include "tracer/proc/new_syscalls.hpp"

namespace hpcsample::test {
namespace {

using OwnFilter = TracerTest;

TEST_F(OwnFilter, SamplesAtTheStartOfAWaitDoNotKill) {
  profile(by_stops(2000), target("filtered_waits", {"brief"}));
}

TEST_F(OwnFilter, IgnoredSignalsNeitherKillNorStretchAWait) {
  profile({}, target("filtered_waits", {"ignored"}));
}

TEST_F(OwnFilter, NeitherStacksNorAnAttachKillsASleeper) {
  Child sleeper(target("filtered_waits", {"asleep"}));
  sleeper.await_line("ready");
  await_state(sleeper.pid(), "S");
  EXPECT_TRUE(
      mentions(run({hpcsample_path(), "stacks", std::to_string(sleeper.pid())}).out, "poll"));
  EXPECT_EQ(run(attacher(sleeper.pid(), {"--duration", "100ms"})).exit_code, 0);
  sleeper.close_input();
  EXPECT_EQ(sleeper.wait().exit_code, 0);
}

/// As on RHEL 8 and in containers.
class WithoutPidfd : public TracerTest {
 protected:
  void expect_unharmed(const Command& program) const {
    const Result result = run(profiler(by_stops(2000)) + program,
                              {.before_exec = [] { forbid_call(tracer::kPidfdGetfd); }});
    EXPECT_EQ(result.exit_code, 0) << result.out << result.err;
  }
};

TEST_F(WithoutPidfd, MessagesAreNotMerged) { expect_unharmed(target("whole_messages")); }
TEST_F(WithoutPidfd, TransfersAreWhole) { expect_unharmed(target("transfers", {"ignored"})); }
TEST_F(WithoutPidfd, WaitsTimeOutOnTime) { expect_unharmed(target("waits", {"quiet"})); }
TEST_F(WithoutPidfd, RealSignalsStillInterruptWaits) { expect_unharmed(target("waits", {"real"})); }
TEST_F(WithoutPidfd, RealSignalsStillCutTransfers) { expect_unharmed(target("cut_by_signal")); }
TEST_F(WithoutPidfd, WaitsSurviveSamplesAtTheirEnds) {
  expect_unharmed(target("waits", {"brief"}));
}
TEST_F(WithoutPidfd, ATimeoutDoesNotStartOverForEver) {
  expect_unharmed(target("pestered_timeout"));
}

using Unharmed = TracerTest;

TEST_F(Unharmed, MessagesAreNotMerged) { profile(by_stops(2000), target("whole_messages")); }

TEST_F(Unharmed, EachOfTheProgramsOwnBusErrorsArrivesOnce) {
  profile(by_stops(5000), target("bus_errors"));
}

TEST_F(Unharmed, AProgramThatCanTraceIsToldOfSkipWhichThenHelps) {
  const Command program = target("traces_its_parent");
  const Result refused = run(profiler({"-q"}) + program);
  EXPECT_TRUE(mentions(refused.err, "traces_its_parent can call ptrace"));
  EXPECT_TRUE(mentions(refused.err, "--skip"));
  profile({"--skip", "traces_its_parent"}, Command{"sh", "-c", "\"$0\"; exit"} + program);
}

}  // namespace
}  // namespace hpcsample::test
