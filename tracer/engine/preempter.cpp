#include "tracer/engine/preempter.hpp"

#include <sys/prctl.h>

#include "tracer/proc/cpus.hpp"

namespace hpcsample::tracer {
namespace {

/// The tracing thread needs a few microseconds, unless it has lost its own CPU.
constexpr std::chrono::microseconds kLongestHold{60};
/// Having run for longer than it waited, it stays queued for a while after it goes back to sleep.
constexpr std::chrono::microseconds kEarlyWakeupLength{8};

}  // namespace

Preempter::Preempter(bool short_slice) : thread_([this, short_slice] { run(short_slice); }) {}

Preempter::~Preempter() {
  {
    const std::lock_guard lock(mutex_);
    ending_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void Preempter::book(int cpu, Clock::time_point time, Nanos early_wakeup) {
  {
    const std::lock_guard lock(mutex_);
    cpu_ = cpu;
    booked_ = time;
    early_wakeup_ = early_wakeup;
  }
  changed_.notify_one();
}

std::optional<Clock::time_point> Preempter::booking() {
  const std::lock_guard lock(mutex_);
  return booked_;
}

bool Preempter::await_hold(Clock::time_point limit) {
  state_ = State::kAwaited;
  while (state_ == State::kAwaited && Clock::now() < limit) {
  }
  State expected = State::kAwaited;
  return !state_.compare_exchange_strong(expected, State::kIdle) && expected == State::kHolding;
}

void Preempter::run(bool short_slice) {
  prctl(PR_SET_NAME, "hpcsample-preem");
  prctl(PR_SET_TIMERSLACK, 1);
  if (short_slice) request_short_slice();
  int standing_on = -1;
  std::unique_lock lock(mutex_);
  while (!ending_) {
    if (!booked_) {
      changed_.wait(lock);
    } else if (standing_on != cpu_) {
      standing_on = cpu_;
      lock.unlock();
      confine_self_to(only_cpu(standing_on));
      lock.lock();
    } else if (const Clock::time_point time = *booked_; Clock::now() < time) {
      const bool wakes_early = early_wakeup_ > Nanos::zero() && Clock::now() < time - early_wakeup_;
      changed_.wait_until(lock, wakes_early ? time - early_wakeup_ : time);
      for (const auto end = Clock::now() + kEarlyWakeupLength; wakes_early && Clock::now() < end;) {
      }
    } else {
      booked_.reset();
      lock.unlock();
      hold();
      lock.lock();
    }
  }
}

void Preempter::hold() {
  State expected = State::kAwaited;
  if (!state_.compare_exchange_strong(expected, State::kHolding)) return;
  const Clock::time_point limit = Clock::now() + kLongestHold;
  while (state_ == State::kHolding && Clock::now() < limit) {
  }
}

}  // namespace hpcsample::tracer
