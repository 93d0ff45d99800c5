#include "tracer/policy/stop_sampling.hpp"

#include <gtest/gtest.h>

namespace hpcsample::tracer::policy {
namespace {

using std::chrono::milliseconds;
using Place = Stopped::Place;

/// A thread that competes for its CPU, as a tracing thread that does so too sees it.
class Competing : public testing::Test {
 protected:
  static constexpr Nanos kPeriod = milliseconds(1);

  /// The tick comes `interval` after the last, of which the thread `ran` some.
  void stop(const StackRef& stack, Nanos interval, Nanos ran, bool on_cpu, Place place) {
    now_ += interval;
    schedule_ = {schedule_.cpu + ran, schedule_.queued + interval - ran, schedule_.turns + 1};
    ASSERT_EQ(stops_.on(Runnable{{now_, now_, interval, kPeriod}, schedule_}, ledger_),
              Action::kInterrupt);
    stops_.on(Stopped{.schedule = schedule_, .stack = stack, .place = place, .on_cpu = on_cpu},
              ledger_);
  }

  double cpu_ms(const StackRef& stack) {
    stops_.settle(ledger_);
    Nanos cpu{};
    for (const WeightedSample& sample : ledger_.samples()) {
      if (sample.stack == stack) cpu += sample.weight.cpu;
    }
    return share_of(cpu, milliseconds(1));
  }

  const StackRef first_ = std::make_shared<SeenStack>();
  const StackRef second_ = std::make_shared<SeenStack>();

 private:
  Clock::time_point now_;
  Schedule schedule_;
  Ledger ledger_{now_, {}};
  StopSampling stops_{{kPeriod, kPeriod}, schedule_};
};

TEST_F(Competing, AThreadThatIsOnlyFoundPreemptedHasItsTime) {
  for (int turn = 0; turn < 10; ++turn) {
    stop(first_, milliseconds(6), milliseconds(3), false, Place::kUser);
    stop(second_, milliseconds(2), milliseconds(1), false, Place::kUser);
  }
  EXPECT_DOUBLE_EQ(cpu_ms(first_), 30);
  EXPECT_DOUBLE_EQ(cpu_ms(second_), 10);
}

TEST_F(Competing, AYieldGetsNoneOfTheTimeBeforeIt) {
  stop(first_, milliseconds(6), milliseconds(3), false, Place::kYield);
  EXPECT_DOUBLE_EQ(cpu_ms(first_), 0);
  EXPECT_DOUBLE_EQ(cpu_ms(nullptr), 3);
}

TEST_F(Competing, PreemptionsTakeNothingFromStopsThatFoundItRunning) {
  for (int turn = 0; turn < 20; ++turn) {
    stop(first_, kPeriod, kPeriod, true, Place::kSyscall);
    stop(second_, 2 * kPeriod, kPeriod, false, Place::kUser);
  }
  EXPECT_DOUBLE_EQ(cpu_ms(first_), 40);
}

TEST_F(Competing, ALateStopOfAThreadThatHardlyRanDoesNotTakeWhatFollows) {
  stop(first_, milliseconds(9), {}, true, Place::kSyscall);
  for (int turn = 0; turn < 12; ++turn) {
    stop(second_, milliseconds(4), milliseconds(3), false, Place::kUser);
  }
  // As much as a stop may take after the longest interval that is on time.
  EXPECT_LE(cpu_ms(first_), 8);
  EXPECT_DOUBLE_EQ(cpu_ms(first_) + cpu_ms(second_), 36);
}

}  // namespace
}  // namespace hpcsample::tracer::policy
