#include "test/e2e/tracer/fixture.hpp"

namespace hpcsample::test {
namespace {

// Each program judges its own calls, and fails if one went wrong.
using SystemCalls = TracerTest;

TEST_F(SystemCalls, WaitsTimeOutOnTime) { profile(by_stops(2000), target("waits", {"quiet"})); }
TEST_F(SystemCalls, WaitsSleepThroughIgnoredSignals) { profile({}, target("waits", {"ignored"})); }
TEST_F(SystemCalls, RealSignalsStillInterrupt) {
  profile(by_stops(2000), target("waits", {"real"}));
}
TEST_F(SystemCalls, WaitsSurviveSamplesAtTheirEnds) {
  profile(by_stops(2000), target("waits", {"brief"}));
}
TEST_F(SystemCalls, TheInterruptionThatAHandlerReturnsToStands) {
  profile(by_stops(2000), target("handled_waits"));
}
TEST_F(SystemCalls, TransfersAreWhole) { profile(by_stops(2000), target("transfers")); }

TEST_F(SystemCalls, TransfersAreWholeUnderIgnoredSignals) {
  profile(by_stops(2000), target("transfers", {"ignored"}));
}

TEST_F(SystemCalls, RealSignalsCutTransfersTrulyAndArriveOnce) {
  profile(by_stops(2000), target("cut_by_signal"));
}

TEST_F(SystemCalls, SampledThreadsHardlyEverTakeTheLeadersSignals) {
  const Result result = profile(by_stops(200), target("busy_bystanders", {"1000"}));
  EXPECT_LT(figure(result.out, "interrupted "), 0.02 * figure(result.out, "signals "));
}

TEST_F(SystemCalls, ACallThatStartsOverStillFinishes) {
  profile(by_stops(2000), target("starts_over"));
}

class AttachedSystemCalls : public TracerTest, public testing::WithParamInterface<Command> {};

TEST_P(AttachedSystemCalls, AreUnharmed) {
  const Command arguments(GetParam().begin() + 1, GetParam().end());
  Child program(Command{"sh", "-c", "echo ready; read -r _; exec \"$0\" \"$@\""} +
                    target(GetParam()[0], arguments),
                {.before_exec = [] { prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); }});
  program.await_line("ready");
  Child profiler(attacher(program.pid(), by_stops(2000)));
  await_traced(program.pid());
  program.close_input();
  const Result result = program.wait();
  EXPECT_EQ(result.exit_code, 0) << result.out << result.err;
  EXPECT_EQ(profiler.wait().exit_code, 0);
}

INSTANTIATE_TEST_SUITE_P(Each, AttachedSystemCalls,
                         testing::Values(Command{"waits", "quiet"}, Command{"waits", "real"},
                                         Command{"waits", "brief"}, Command{"handled_waits"},
                                         Command{"transfers"}, Command{"cut_by_signal"},
                                         Command{"filtered_waits", "brief"}),
                         [](const auto& each) {
                           return each.param[0] +
                                  (each.param.size() > 1 ? "_" + each.param[1] : "");
                         });

}  // namespace
}  // namespace hpcsample::test
