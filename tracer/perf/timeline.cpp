#include "tracer/perf/timeline.hpp"

#include <algorithm>
#include <utility>

namespace hpcsample::tracer {

using RecordKind = RingRecord::Kind;

Stretch Timeline::follow(const RingRecord& record) {
  if (record.kind == RecordKind::kMapped || record.kind == RecordKind::kLost) return {};
  // It was taken to be running, at the start or after records were lost.
  if (record.kind == RecordKind::kResumed && state_ == RecordKind::kResumed) {
    state_ = RecordKind::kPreempted;
  }
  advance_to(record.time);
  state_ = record.kind == RecordKind::kSample ? RecordKind::kResumed : record.kind;
  state_began_ = now_;
  if (record.kind != RecordKind::kSample) return {};
  until_due_ = period_;
  return std::exchange(open_, {});
}

void Timeline::advance_to(Clock::time_point time) {
  const Nanos passed = std::max(time - now_, Nanos::zero());
  now_ += passed;
  if (state_ == RecordKind::kAsleep) {
    open_.asleep += passed;
  } else if (state_ == RecordKind::kPreempted) {
    open_.queued += passed;
  } else {
    open_.running += passed;
    until_due_ -= passed;
    miss_overdue_samples(period_ / 2);
  }
}

void Timeline::miss_overdue_samples(Nanos grace) {
  if (until_due_ >= -grace) return;
  const Nanos periods = period_ * (1 + (-until_due_ - grace) / period_);
  const Nanos missed = std::min(periods, open_.running);
  open_.running -= missed;
  open_.missed += missed;
  until_due_ += periods;
}

void Timeline::restart(Nanos period) {
  miss_overdue_samples(period_ / 8);
  until_due_ = period_ = period;
}

Nanos Timeline::asleep_for() const {
  return state_ == RecordKind::kAsleep ? now_ - state_began_ : Nanos::zero();
}

}  // namespace hpcsample::tracer
