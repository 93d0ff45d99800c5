#include "tracer/policy/timeline.hpp"

#include <algorithm>

namespace hpcsample::tracer::policy {

std::vector<Stretch>& Timeline::follow(std::span<const PerfEvent> events, Clock::time_point now) {
  stretches_.clear();
  for (const PerfEvent& event : events) {
    if (event.kind == PerfEvent::Kind::kLost) {
      tick_ = Stretch::Tick::kLost;
      state_ = Stretch::State::kRunning;
      continue;
    }
    // It was taken to be running, at the start or after records were lost.
    if (event.kind == PerfEvent::Kind::kResumed && state_ == Stretch::State::kRunning) {
      state_ = Stretch::State::kQueued;
    }
    advance_to(std::min(event.time, now));
    follow(event);
  }
  advance_to(now);
  return stretches_;
}

void Timeline::follow(const PerfEvent& event) {
  using Kind = PerfEvent::Kind;
  if (event.kind == Kind::kAsleep) decide_overdue();
  state_ = event.kind == Kind::kAsleep      ? Stretch::State::kAsleep
           : event.kind == Kind::kPreempted ? Stretch::State::kQueued
                                            : Stretch::State::kRunning;
  if (event.kind != Kind::kSample) return;
  add(state_, now_ - overdue(), overdue());
  until_due_ = period_;
  tick_ = event.stack ? Stretch::Tick::kSampled : Stretch::Tick::kUncopied;
  stretches_.push_back({state_, tick_, now_, {}, event.stack});
}

/// So that no time from before a sleep is placed after it.
void Timeline::decide_overdue() {
  const Nanos late = overdue();
  const bool dropped = late > period_ / 8;
  if (dropped && tick_ != Stretch::Tick::kLost) tick_ = Stretch::Tick::kDropped;
  add(Stretch::State::kRunning, now_ - late, late);
  until_due_ += dropped ? period_ : late;
}

void Timeline::advance_to(Clock::time_point time) {
  const Nanos passed = std::max(time - now_, Nanos::zero());
  if (state_ == Stretch::State::kRunning) {
    run_for(passed);
  } else {
    add(state_, now_, passed);
  }
  now_ += passed;
}

void Timeline::run_for(Nanos time) {
  add(state_, now_, std::clamp(until_due_, Nanos::zero(), time));
  until_due_ -= time;
  // A timer's interrupt can be late, but not by half a period.
  if (overdue() <= period_ / 2) return;
  const Nanos dropped = period_ * (1 + (overdue() - period_ / 2 - Nanos(1)) / period_);
  if (tick_ != Stretch::Tick::kLost) tick_ = Stretch::Tick::kDropped;
  add(state_, std::max(now_, now_ + time - overdue()), std::min(dropped, overdue()));
  until_due_ += dropped;
}

void Timeline::add(Stretch::State state, Clock::time_point start, Nanos length) {
  if (length <= Nanos::zero()) return;
  if (!stretches_.empty() && stretches_.back().state == state && stretches_.back().tick == tick_) {
    stretches_.back().length += length;
  } else {
    stretches_.push_back({state, tick_, start, length});
  }
}

}  // namespace hpcsample::tracer::policy
