#include "tracer/policy/pace.hpp"

#include <algorithm>
#include <utility>

namespace hpcsample::tracer::policy {
namespace {

constexpr int kTicksJudged = 4;
constexpr std::chrono::milliseconds kLongestUnjudged{30};
/// Waking for a tick costs a good part of this, whether or not a thread is held.
constexpr Nanos kShortestPeriod = std::chrono::microseconds(50);
/// What stopping and resuming cost the target's own thread.
constexpr Nanos kTargetsShare = std::chrono::microseconds(15);
constexpr std::chrono::milliseconds kLeastSlowingTold{100};
/// Even at a rate that the user named, the program has to get somewhere.
constexpr double kHighestOverhead = 0.5;
/// The first walks through new code are dear. Cheap stretches save up for them, up to this long.
constexpr std::chrono::milliseconds kLongestSaving{1000};

}  // namespace

Pace::Pace(const TimerOptions& timers, Clock::time_point now, std::function<Nanos()> own_cpu_time)
    : timers_(timers),
      own_cpu_time_(std::move(own_cpu_time)),
      overhead_(std::min(timers.max_overhead.value_or(1), kHighestOverhead)),
      random_(static_cast<std::uint32_t>(now.time_since_epoch().count())),
      period_(std::max(timers.period, kShortestPeriod)),
      due_(now + jitter(period_)),
      started_(now),
      last_(now),
      judged_(now),
      savings_(allowance(kLongestSaving)) {}

Nanos Pace::allowance(Nanos time) const { return scaled(time, overhead_); }

Nanos Pace::jitter(Nanos longest) {
  return Nanos(std::uniform_int_distribution<Nanos::rep>(0, longest.count())(random_));
}

bool Pace::was_slowed() const {
  return skipped_ > std::max<Nanos>(kLeastSlowingTold, (last_ - started_) / 20);
}

Tick Pace::begin_tick(Clock::time_point now) {
  if (++ticks_ == kTicksJudged || now - judged_ > kLongestUnjudged) govern(now);
  // A tracing thread that woke early for its preempter, and then had no use for it, samples the
  // present.
  const Tick tick{std::min(due_, now), now, now - std::exchange(last_, now), period_};
  due_if_roused_.reset();
  skipped_ += period_ - timers_.period;
  const Nanos interval = period_ / 2 + jitter(period_);
  // Counting from the due time keeps the rate; after a long delay there is nothing to catch up.
  due_ = due_ + interval > now + period_ / 4 ? due_ + interval : now + interval;
  return tick;
}

void Pace::rest_until(Clock::time_point time) {
  if (time > due_) due_if_roused_ = std::exchange(due_, time);
}

void Pace::rouse(Clock::time_point now) {
  if (!due_if_roused_) return;
  due_ = std::min(due_, *due_if_roused_ > now ? *due_if_roused_ : now + jitter(period_));
  due_if_roused_.reset();
}

void Pace::govern(Clock::time_point now) {
  // On a crowded machine a thread is also held while we wait for a CPU, which is not our cost.
  const Nanos own_cpu = own_cpu_time_();
  const Nanos spent =
      std::min(held_, own_cpu - std::exchange(own_cpu_, own_cpu) + ticks_ * kTargetsShare);
  const Nanos latest = spent / std::exchange(ticks_, 0);
  held_ = {};
  cost_ = (cost_ + latest) / 2;
  savings_ += allowance(now - std::exchange(judged_, now)) - spent;
  savings_ = std::clamp(savings_, Nanos::zero(), allowance(kLongestSaving));
  const Nanos affordable = scaled(cost_, 1 / overhead_);
  const bool restrained = savings_ == Nanos::zero() || period_ > timers_.period;
  period_ = std::max({timers_.period, kShortestPeriod, restrained ? affordable : Nanos::zero()});
}

}  // namespace hpcsample::tracer::policy
