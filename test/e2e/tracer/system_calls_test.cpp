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

}  // namespace
}  // namespace hpcsample::test
