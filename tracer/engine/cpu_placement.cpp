#include "tracer/engine/cpu_placement.hpp"

#include <algorithm>
#include <system_error>

namespace hpcsample::tracer {
namespace {

using std::chrono::microseconds;

constexpr std::chrono::milliseconds kReviewInterval{100};
constexpr std::chrono::seconds kPerfReviewInterval{1};
constexpr int kPeriodsUntilVacant = 16;
constexpr std::uint64_t kStopsBetweenCpuChecks = 16;
constexpr std::size_t kPreemptersPerIdleCpu = 12;
constexpr Nanos kShortestLead = microseconds(30);
constexpr Nanos kLongestLead = microseconds(250);
/// A preempter later than this did not preempt; it was given the CPU, perhaps by a yield.
constexpr Nanos kPreempterLateness = microseconds(120);
/// One that failed to preempt stays queued until the next scheduler tick, so keep trying that long.
constexpr int kHoldsTried = 12;
constexpr Nanos kEarlyWakeup = microseconds(200);
constexpr int kEarlyWakeupsAfterYield = 500;

}  // namespace

void CpuPlacement::take_up() {
  stand_on(run_.own_cpus);
  has_short_slice_ = run_.options.timers.short_slice && request_short_slice();
  run_.has_short_slice = has_short_slice_;
}

// Even the shortest slice does not preempt a thread in the last 100 us of its own. That only delays
// a sample, unless the thread yields: then the sample lands in the yield. But yielding to a queued
// thread starts a new slice, so waking once just before the tick makes sure of the preemption.
Nanos CpuPlacement::early_wakeup() const {
  return has_short_slice_ && early_wakeups_left_ > 0 && expects_interrupt_ ? kEarlyWakeup
                                                                           : Nanos::zero();
}

Clock::time_point CpuPlacement::wake_time(Clock::time_point due, Clock::time_point now) const {
  if (uses_preempter()) return due - lead_;
  return now < due - early_wakeup() ? due - early_wakeup() : due;
}

void CpuPlacement::observe(Task& task, const Sighting& sighting, Nanos period) {
  const Clock::time_point now = sighting.stopped;
  const bool yielded = sighting.seen.place == policy::Stopped::Place::kYield;
  early_wakeups_left_ = yielded ? kEarlyWakeupsAfterYield : std::max(early_wakeups_left_ - 1, 0);
  TaskPlacement& place = task.placement;
  const bool known = sighting.seen.on_cpu && sighting.preempted && place.cpu == cpu_ &&
                     place.stops_while_busy % kStopsBetweenCpuChecks != 0;
  if (!known) place.cpu = task.sampler.probe().cpu().value_or(place.cpu);
  ++place.stops_while_busy;
  if (place.cpu != cpu_ && task.tid == focus_) vacant_at_ = now;
  welcome(task, period, now);
  place.stops_astray = place.cpu == cpu_ ? 0 : place.stops_astray + 1;
}

void CpuPlacement::welcome(const Task& task, Nanos period, Clock::time_point now) {
  if (task.placement.cpu < 0 || (task.placement.cpu != cpu_ && now < vacant_at_)) return;
  focus_on(task, now, now + kPeriodsUntilVacant * period);
}

void CpuPlacement::follow_perf_sampled(Task& task, Clock::time_point now) {
  TaskPlacement& place = task.placement;
  if (task.sampler.perf().cpu() >= 0) place.cpu = task.sampler.perf().cpu();
  if (task.tid == focus_ || now >= vacant_at_) {
    focus_on(task, now, std::max(task.sampler.next_poll().time, now) + kReviewInterval);
  } else if (place.cpu != cpu_ && now > place.stop_requested + kPerfReviewInterval) {
    place.stop_requested = now;
    place.stops_astray = kStopsBeforeMoving - 1;
    task.sampler.request_stop();
  }
}

void CpuPlacement::focus_on(const Task& task, Clock::time_point now, Clock::time_point until) {
  if (task.placement.cpu != cpu_ || now >= vacant_at_) next_review_ = now;
  cpu_ = task.placement.cpu;
  focus_ = task.tid;
  focus_has_perf_ = task.sampler.perf().is_open();
  vacant_at_ = until;
}

void CpuPlacement::settle(Clock::time_point now) {
  if (now < next_review_) return;
  next_review_ = now + (focus_has_perf_ ? kPerfReviewInterval : kReviewInterval);
  if (served_cpu(now) < 0) return set_preempter(false);
  const auto cpu = static_cast<std::size_t>(cpu_);
  if (!run_.own_cpus[cpu]) {
    set_preempter(false);
    return stand_on(run_.own_cpus);
  }
  if (run_.own_cpus.count() > 1 && outranks_caller(focus_)) {
    set_preempter(false);
    return stand_on(CpuSet(run_.own_cpus).reset(cpu));
  }
  CpuSet spare = (affinity_of(focus_) & run_.own_cpus).reset(cpu);
  if (spare.any()) spare &= run_.idle_cpus.get(now);
  const std::size_t other_preempters = run_.preempters - (has_preempter_ ? 1 : 0);
  const bool stands_aside = other_preempters < spare.count() * kPreemptersPerIdleCpu;
  // Without a short slice a preempter gets the CPU from a yield, which is worse than having none.
  set_preempter(stands_aside && (has_short_slice_ || early_wakeups_left_ == 0));
  stand_on(stands_aside ? spare : only_cpu(cpu_));
}

void CpuPlacement::set_preempter(bool wanted) {
  if (wanted == has_preempter_) return;
  try {
    if (!preempter_) preempter_ = std::make_unique<Preempter>(has_short_slice_);
  } catch (const std::system_error&) {
    return;  // Out of threads: the tracing thread does without.
  }
  has_preempter_ = wanted;
  run_.preempters += wanted ? 1 : -1;
}

void CpuPlacement::stand_on(const CpuSet& cpus) {
  if (cpus == standing_on_) return;
  standing_on_ = cpus;
  confine_self_to(cpus);
}

bool CpuPlacement::hold(policy::Pace& pace) {
  const Clock::time_point now = Clock::now();
  const std::optional<Clock::time_point> booking = preempter_->booking();
  // Waking from idle takes a while, and how long depends on the machine.
  const bool in_time = now < pace.due();
  lead_ = std::clamp(in_time ? lead_ - lead_ / 64 : lead_ + lead_ / 4, kShortestLead, kLongestLead);
  if (booking != pace.due() || !in_time) {
    pace.postpone_to(now + microseconds(60) + pace.jitter(microseconds(100)));
    preempter_->book(cpu_, pace.due(), early_wakeup());
  }
  if (preempter_->await_hold(pace.due() + kPreempterLateness) || ++holds_missed_ >= kHoldsTried) {
    holds_missed_ = 0;
    return true;
  }
  pace.postpone_to(Clock::now() + microseconds(200) + pace.jitter(microseconds(300)));
  preempter_->book(cpu_, pace.due(), early_wakeup());
  return false;
}

void CpuPlacement::release(std::optional<Clock::time_point> next_tick) {
  if (next_tick) preempter_->book(cpu_, *next_tick, early_wakeup());
  preempter_->release();
}

}  // namespace hpcsample::tracer
