#include "tracer/policy/stop_sampling.hpp"

namespace hpcsample::tracer::policy {
namespace {

/// If a tick is this late, hpcsample itself was stopped, and no stack can speak for the gap.
constexpr std::chrono::seconds kStall{1};
/// Long sleepers together cost a tracing thread about one poll in this time.
constexpr std::chrono::milliseconds kSleeperSpacing{2};
constexpr std::chrono::seconds kLongestSpacing{2};
/// So that a checkpoint still holds most of a sleep that goes on.
constexpr int kCrowdedSpacingOneIn = 6;
/// A wake-up event does not tell of a quick move from one wait to another, so a sleeper that has
/// one is still polled in time to get all but this part of its sleep right.
constexpr int kWatchedSpacingOneIn = 50;

}  // namespace

Nanos StopSampling::pass_time(const Schedule& schedule, Clock::time_point now, Ledger& ledger) {
  const Nanos awake = schedule.cpu - schedule_.cpu + schedule.queued - schedule_.queued;
  schedule_ = schedule;
  next_poll_ = {};
  ledger.note_cpu(schedule.cpu);
  ledger.note_time(now);
  return std::max(awake, Nanos::zero());
}

void StopSampling::charge_ended_sleep(Nanos awake, Ledger& ledger) const {
  if (const auto* sleep = std::get_if<Sleeping>(&state_)) {
    ledger.give({sleep->stack, {.wall = ledger.wall().left() - awake}, {}, sleep->syscall});
  }
}

Action StopSampling::on(const Unmoved& poll, Ledger& ledger) {
  const Tick& tick = poll.tick;
  const Nanos elapsed = std::max(tick.began - ledger.now(), Nanos::zero());
  const bool was_spaced = next_poll_ > ledger.now() || tick.interval > 2 * tick.period;
  ledger.count_periods(was_spaced ? std::max(share_of(elapsed, tick.period), 1.0) : 1);
  if (auto* awaiting = std::get_if<AwaitingStop>(&state_)) {
    // It has not been in user mode since, so the stack that is coming speaks for this time too.
    awaiting->interval += elapsed;
    ledger.note_time(tick.began);
    return Action::kNone;
  }
  pass_time(poll.schedule, tick.began, ledger);
  claims_.note_pause(ledger);
  const Weight all{.wall = ledger.wall().left()};
  if (const auto* stopped = std::get_if<JobStopped>(&state_)) {
    ledger.give({stopped->stack, all, tick.began, "stopped"});
  } else if (const auto* sleep = std::get_if<Sleeping>(&state_)) {
    if (poll.stack_is_final) ledger.give({sleep->stack, all, tick.began, sleep->syscall});
    return space_polls(poll, *sleep);
  }
  return Action::kNone;
}

Action StopSampling::space_polls(const Unmoved& poll, const Sleeping& sleep) {
  const Tick& tick = poll.tick;
  const Nanos slept = tick.began - sleep.since;
  const Nanos watched_spacing = slept / kWatchedSpacingOneIn;
  const bool is_watched = poll.wakeup == Unmoved::Wakeup::kArmed;
  Nanos spacing = std::min<Nanos>(slept / kCrowdedSpacingOneIn, kSleeperSpacing * poll.crowd);
  if (is_watched) spacing = std::max(spacing, watched_spacing);
  spacing = std::min<Nanos>(spacing, kLongestSpacing);
  if (spacing > 2 * tick.period) next_poll_ = tick.began + spacing;
  return !is_watched && watched_spacing > tick.period ? Action::kArmWakeup : Action::kNone;
}

Nanos StopSampling::note_move(const Tick& tick, const Schedule& schedule, bool running,
                              Ledger& ledger) {
  const Clock::time_point since = ledger.now();
  const auto* sleep = std::get_if<Sleeping>(&state_);
  const bool woke = sleep != nullptr && sleep->turns != schedule.turns;
  if (woke) charge_ended_sleep({}, ledger);
  const bool was_spaced = woke && (next_poll_ > since || tick.interval > 2 * tick.period);
  const Nanos unseen_cpu = schedule.cpu - schedule_.cpu;
  const Nanos awake = pass_time(schedule, tick.began, ledger);
  ++moves_;
  ledger.count_periods(was_spaced ? std::max(share_of(tick.began - since, tick.period), 1.0) : 1);
  ledger.note_gap(std::max(unseen_cpu, tick.began - (was_spaced ? tick.due : since)));

  const bool stalled = tick.began - tick.due > kStall;
  if (was_spaced) charge_ended_sleep(awake + std::min(tick.interval, tick.period), ledger);
  if (stalled || (was_spaced && !running)) {
    ledger.write_off({.wall = ledger.wall().left() - tick.period});
  }
  state_ = Running{};
  if (was_spaced) return std::max(tick.period, unseen_cpu);
  if (stalled) return tick.period;
  return std::min(tick.interval, 2 * std::max(tick.began - since, tick.period));
}

Action StopSampling::on(const Runnable& poll, Ledger& ledger) {
  const Nanos cpu_before = schedule_.cpu;
  const Nanos interval = note_move(poll.tick, poll.schedule, true, ledger);
  if (poll.known) {
    const Nanos cpu = claims_.claim(ledger, poll.known, interval);
    ledger.give({poll.known, {cpu, ledger.wall().left()}, poll.tick.began});
  } else if (poll.may_interrupt) {
    state_ = AwaitingStop{interval, poll.tick.period, cpu_before};
    return Action::kInterrupt;
  }
  return Action::kNone;
}

Action StopSampling::on(const Blocked& poll, Ledger& ledger) {
  const auto* before = std::get_if<Sleeping>(&state_);
  const Clock::time_point since =
      before != nullptr && before->turns == poll.schedule.turns ? before->since : poll.tick.began;
  note_move(poll.tick, poll.schedule, false, ledger);
  claims_.note_pause(ledger);
  if (poll.needs_interrupt) {
    state_ = AwaitingStop{};
    return Action::kInterrupt;
  }
  ledger.give({poll.stack, {.wall = ledger.wall().left()}, poll.tick.began, poll.syscall});
  state_ = Sleeping{poll.stack, poll.syscall, poll.schedule.turns, since};
  if (moves_ == 1) first_ = {.stack = poll.stack, .waiting_in = poll.syscall};
  return Action::kNone;
}

void StopSampling::on(const Stopped& stop, Ledger& ledger) {
  const auto* awaiting = std::get_if<AwaitingStop>(&state_);
  const AwaitingStop asked = awaiting != nullptr ? *awaiting : AwaitingStop{period_, period_};
  const Nanos ran = stop.schedule.cpu - asked.cpu_before.value_or(stop.schedule.cpu);
  // A tick or an answer that came late stands for more only as far as the thread ran meanwhile.
  const Nanos interval = std::min(asked.interval, std::max(ran, 2 * asked.period));
  pass_time(stop.schedule, ledger.now(), ledger);
  const Nanos cpu = stop.on_cpu ? claims_.claim(ledger, stop.stack, interval) : Nanos::zero();
  if (!stop.on_cpu && stop.place == Stopped::Place::kUser) {
    claims_.note_preemption(ledger, stop.stack, std::min(ran, 2 * interval));
  } else if (!stop.on_cpu) {
    claims_.note_pause(ledger);  // It may have been waking from a sleep, or giving way.
  }
  if (stop.place != Stopped::Place::kUser) ledger.count_kernel_time(cpu);
  const StackRef stack = stop.on_cpu || weighs_sleep_ ? stop.stack : nullptr;
  ledger.give({stack, {cpu, ledger.wall().left()}, ledger.now(), stop.syscall});
  state_ = Running{};
  if (moves_ == 1) first_ = {.stack = stack, .waiting_in = stop.syscall};
}

void StopSampling::on(const JobStop& stop, Ledger& ledger) {
  charge_ended_sleep({}, ledger);
  state_ = JobStopped{stop.stack};
  next_poll_ = {};
}

void StopSampling::on(JobContinued /*continued*/, Ledger& /*ledger*/) {
  if (std::holds_alternative<JobStopped>(state_)) state_ = Running{};
}

void StopSampling::end(const Schedule& last, Clock::time_point now, Ledger& ledger) {
  charge_ended_sleep({}, ledger);
  const bool asleep = std::holds_alternative<Sleeping>(state_);
  const bool lay_still = asleep && (last.turns == schedule_.turns || next_poll_ > ledger.now());
  if (lay_still) ledger.count_periods(share_of(now - ledger.now(), period_));
  ledger.note_gap(asleep ? last.cpu - schedule_.cpu : now - ledger.now());
  const Nanos awake = pass_time(last, now, ledger);
  if (lay_still) charge_ended_sleep(awake, ledger);
  // Counting only up to the poll would favour the ends of threads shorter than a period.
  if (moves_ != 1) first_ = {};
  first_.weight.wall = ledger.wall().left();
  ledger.give(first_);
  claims_.settle(ledger);
}

}  // namespace hpcsample::tracer::policy
