#include "tracer/engine/cpu_placement.hpp"

#include <algorithm>
#include <system_error>

namespace hpcsample::tracer {
namespace {

using std::chrono::microseconds;

constexpr std::chrono::milliseconds kReviewInterval{100};
constexpr std::chrono::seconds kTappedReviewInterval{1};
constexpr int kPeriodsUntilVacant = 16;
constexpr std::uint64_t kSamplesBetweenCpuChecks = 16;
constexpr std::size_t kUshersPerIdleCpu = 12;
constexpr Nanos kShortestLead = microseconds(30);
constexpr Nanos kLongestLead = microseconds(250);
/// An usher later than this did not preempt; it was given the CPU, perhaps by a yield.
constexpr Nanos kUsherLateness = microseconds(120);
/// One that failed to preempt stays queued until the next scheduler tick, so keep trying that long.
constexpr int kHoldsTried = 12;
constexpr Nanos kKnock = microseconds(200);
constexpr int kKnocksAfterYield = 500;

}  // namespace

void CpuPlacement::take_up() {
  stand_on(run_.own_cpus);
  has_short_slice_ = run_.options.timers.short_slice && request_short_slice();
}

// Even the shortest slice does not preempt a thread in the last 100 us of its own. That only delays
// a sample, unless the thread yields: then the sample lands in the yield. But yielding to a queued
// thread starts a new slice, so waking once just before the tick makes sure of the preemption.
Nanos CpuPlacement::knock() const {
  return has_short_slice_ && knocks_left_ > 0 && !focus_is_tapped_ ? kKnock : Nanos::zero();
}

Clock::time_point CpuPlacement::wake_time(Clock::time_point due, Clock::time_point now) const {
  if (ushered_) return due - lead_;
  return now < due - knock() ? due - knock() : due;
}

void CpuPlacement::observe(Task& task, const Sighting& sighting, Nanos period) {
  const Clock::time_point now = sighting.stopped;
  knocks_left_ = sighting.yielding ? kKnocksAfterYield : std::max(knocks_left_ - 1, 0);
  const bool known =
      sighting.preempted && task.cpu == cpu_ && task.samples_on_cpu % kSamplesBetweenCpuChecks != 0;
  if (!known) task.cpu = task.probe.cpu().value_or(task.cpu);
  ++task.samples_on_cpu;
  if (task.cpu != cpu_ && task.tid == focus_) vacant_at_ = now;
  welcome(task, period, now);
  task.samples_astray = task.cpu == cpu_ ? 0 : task.samples_astray + 1;
}

void CpuPlacement::welcome(const Task& task, Nanos period, Clock::time_point now) {
  if (task.cpu < 0 || (task.cpu != cpu_ && now < vacant_at_)) return;
  focus_on(task, now, now + kPeriodsUntilVacant * period);
}

void CpuPlacement::keep_for_tapped(const Task& task, Clock::time_point now) {
  if (task.tid == focus_ || now >= vacant_at_)
    focus_on(task, now, task.next_look + kReviewInterval);
}

void CpuPlacement::focus_on(const Task& task, Clock::time_point now, Clock::time_point until) {
  if (task.cpu != cpu_ || now >= vacant_at_ || task.is_tapped() != focus_is_tapped_)
    next_review_ = now;
  cpu_ = task.cpu;
  focus_ = task.tid;
  focus_is_tapped_ = task.is_tapped();
  vacant_at_ = until;
}

void CpuPlacement::settle(Clock::time_point now) {
  if (now < next_review_) return;
  next_review_ = now + (focus_is_tapped_ ? kTappedReviewInterval : kReviewInterval);
  if (served_cpu(now) < 0) return set_ushered(false);
  const auto cpu = static_cast<std::size_t>(cpu_);
  if (!run_.own_cpus[cpu]) {
    set_ushered(false);
    return stand_on(run_.own_cpus);
  }
  CpuSet spare = (affinity_of(focus_) & run_.own_cpus).reset(cpu);
  if (spare.any()) spare &= run_.idle_cpus.get(now);
  const std::size_t other_ushers = run_.ushers - (ushered_ ? 1 : 0);
  const bool stands_aside = other_ushers < spare.count() * kUshersPerIdleCpu;
  // Without a short slice an usher gets the CPU from a yield, which is worse than having none.
  set_ushered(stands_aside && !focus_is_tapped_ && (has_short_slice_ || knocks_left_ == 0));
  stand_on(stands_aside ? spare : only_cpu(cpu_));
}

void CpuPlacement::set_ushered(bool ushered) {
  if (ushered == ushered_) return;
  try {
    if (!usher_) usher_ = std::make_unique<Preempter>(has_short_slice_);
  } catch (const std::system_error&) {
    return;  // Out of threads: the lane does without.
  }
  ushered_ = ushered;
  run_.ushers += ushered ? 1 : -1;
}

void CpuPlacement::stand_on(const CpuSet& cpus) {
  if (cpus == standing_on_) return;
  standing_on_ = cpus;
  confine_self_to(cpus);
}

bool CpuPlacement::hold(Pace& pace) {
  const Clock::time_point now = Clock::now();
  const std::optional<Clock::time_point> booking = usher_->booking();
  // Waking from idle takes a while, and how long depends on the machine.
  const bool in_time = now < pace.due();
  lead_ = std::clamp(in_time ? lead_ - lead_ / 64 : lead_ + lead_ / 4, kShortestLead, kLongestLead);
  if (booking != pace.due() || !in_time) {
    pace.postpone_to(now + microseconds(60) + pace.jitter(microseconds(100)));
    usher_->book(cpu_, pace.due(), knock());
  }
  if (usher_->await_hold(pace.due() + kUsherLateness) || ++holds_missed_ >= kHoldsTried) {
    holds_missed_ = 0;
    return true;
  }
  pace.postpone_to(Clock::now() + microseconds(200) + pace.jitter(microseconds(300)));
  usher_->book(cpu_, pace.due(), knock());
  return false;
}

void CpuPlacement::release(Clock::time_point next_tick) {
  usher_->book(cpu_, next_tick, knock());
  usher_->release();
}

}  // namespace hpcsample::tracer
