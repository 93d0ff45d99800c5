#include "tracer/sampling/station.hpp"

#include <algorithm>
#include <system_error>

namespace hpcsample::tracer {
namespace {

using std::chrono::microseconds;

constexpr std::chrono::milliseconds kReviewInterval{100};
constexpr int kPeriodsUntilVacant = 16;
constexpr std::uint64_t kSamplesBetweenCpuChecks = 16;
constexpr std::size_t kUshersPerIdleCpu = 12;
constexpr Nanos kShortestLead = microseconds(30);
constexpr Nanos kLongestLead = microseconds(250);
/// An usher later than this did not preempt; it was given the CPU, perhaps by a yield.
constexpr Nanos kUsherLateness = microseconds(120);
constexpr int kHoldsTried = 3;

}  // namespace

void Station::observe(Task& task, bool preempted, Nanos period, Clock::time_point now) {
  const bool known =
      preempted && task.cpu == cpu_ && task.samples_on_cpu % kSamplesBetweenCpuChecks != 0;
  if (!known) task.cpu = task.probe.cpu().value_or(task.cpu);
  ++task.samples_on_cpu;
  if (task.cpu != cpu_ && task.tid == focus_) vacant_at_ = now;
  welcome(task, period, now);
  task.samples_astray = task.cpu == cpu_ ? 0 : task.samples_astray + 1;
}

void Station::welcome(const Task& task, Nanos period, Clock::time_point now) {
  if (task.cpu < 0 || (task.cpu != cpu_ && now < vacant_at_)) return;
  if (std::exchange(cpu_, task.cpu) != task.cpu || now >= vacant_at_) next_review_ = now;
  focus_ = task.tid;
  vacant_at_ = now + kPeriodsUntilVacant * period;
}

void Station::settle(Clock::time_point now) {
  if (now < next_review_) return;
  next_review_ = now + kReviewInterval;
  if (served_cpu(now) < 0) return set_ushered(false);
  const auto cpu = static_cast<std::size_t>(cpu_);
  if (!run_.own_cpus[cpu]) {
    set_ushered(false);
    return stand_on(run_.own_cpus);
  }
  CpuSet spare = (affinity_of(focus_) & run_.own_cpus).reset(cpu);
  if (spare.any()) spare &= run_.idle_cpus.get(now);
  const std::size_t other_ushers = run_.ushers - (ushered_ ? 1 : 0);
  set_ushered(other_ushers < spare.count() * kUshersPerIdleCpu);
  stand_on(ushered_ ? spare : only_cpu(cpu_));
}

void Station::set_ushered(bool ushered) {
  if (ushered == ushered_) return;
  try {
    if (!usher_) usher_ = std::make_unique<Usher>(run_.options.timers.short_slice);
  } catch (const std::system_error&) {
    return;  // Out of threads: the lane does without.
  }
  ushered_ = ushered;
  run_.ushers += ushered ? 1 : -1;
}

void Station::stand_on(const CpuSet& cpus) {
  if (cpus == standing_on_) return;
  standing_on_ = cpus;
  confine_self_to(cpus);
}

bool Station::hold(Pace& pace) {
  const Clock::time_point now = Clock::now();
  const std::optional<Clock::time_point> booking = usher_->booking();
  // Waking from idle takes a while, and how long depends on the machine.
  const bool in_time = now < pace.due();
  lead_ = std::clamp(in_time ? lead_ - lead_ / 64 : lead_ + lead_ / 4, kShortestLead, kLongestLead);
  if (booking != pace.due() || !in_time) {
    pace.postpone_to(now + microseconds(60) + pace.jitter(microseconds(100)));
    usher_->book(cpu_, pace.due());
  }
  if (usher_->await_hold(pace.due() + kUsherLateness) || ++holds_missed_ >= kHoldsTried) {
    holds_missed_ = 0;
    return true;
  }
  pace.postpone_to(Clock::now() + microseconds(100) + pace.jitter(microseconds(200)));
  usher_->book(cpu_, pace.due());
  return false;
}

void Station::release(Clock::time_point next_tick) {
  usher_->book(cpu_, next_tick);
  usher_->release();
}

}  // namespace hpcsample::tracer
