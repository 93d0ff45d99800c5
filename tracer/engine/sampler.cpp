#include "tracer/engine/sampler.hpp"

#include <sys/syscall.h>

#include <algorithm>

namespace hpcsample::tracer {
namespace {

/// If a tick is this late, hpcsample itself was stopped, and no stack can speak for the gap.
constexpr std::chrono::seconds kStall{1};
/// The CPU time of a running thread lags by up to a scheduler tick anyway.
constexpr std::chrono::milliseconds kGapWorthTelling{5};
constexpr std::chrono::microseconds kCpuInKernel{200};

/// Some socket calls that are woken by their timeout look for signals first. An interrupt just then
/// would pass for one at the start of the next call, and double the wait.
bool may_be_timing_out(const Task& task, Nanos cpu_since_sleep, Clock::time_point now) {
  if (!task.sleep || task.schedule.turns != task.sleep->turns + 1 ||
      cpu_since_sleep > kCpuInKernel ||
      wait_kind(task.sleep->where.call) != WaitKind::kDescriptor) {
    return false;
  }
  const auto timeout = timeout_of(task.sleep->where.call, task.caller());
  return timeout && now >= task.sleep->began.earliest + timeout->length;
}

}  // namespace

bool Sampler::takes_stacks(const Task& task) const {
  return task.recorded && (run_.options.timers.cpu_time || run_.options.timers.real_time);
}

bool Sampler::takes_sleeping_stacks(const Task& task) const {
  return task.recorded && run_.options.timers.real_time;
}

void Sampler::begin(Task& task, bool at_once) {
  const int number = task.is_leader() ? 0 : ++task.process->threads_born;
  const std::vector<int>& ignored = run_.options.ignored_threads;
  task.recorded = std::find(ignored.begin(), ignored.end(), number) == ignored.end();
  task.cpu_at_start = task.schedule.cpu;
  if (task.recorded && (at_once || run_.hooks.watch_thread)) account_of(task);
}

ThreadAccount& Sampler::account_of(Task& task) {
  if (task.account) return *task.account;
  auto recorder = task.process->recorder(run_.hooks.begin_process)
                      .begin_thread({task.tid, task.is_leader(), core_of(affinity_of(task.tid))});
  if (run_.hooks.watch_thread) {
    task.counters = run_.hooks.watch_thread(task.tid, task.process->space, *recorder);
  }
  task.account =
      std::make_unique<ThreadAccount>(std::move(recorder), run_.options.timers, task.cpu_at_start);
  return *task.account;
}

void Sampler::end(Task& task, std::optional<Schedule> last) {
  if (!task.recorded) return;
  ThreadAccount& account = account_of(task);
  if (task.asleep) charge_ended_sleep(task, {});
  const Schedule schedule = last.value_or(task.schedule);
  task.tripwire.reset();
  if (task.is_tapped()) tapper_.take_off(task, schedule, true);
  const Clock::time_point now = Clock::now();
  const bool lay_still = schedule.turns == task.schedule.turns || task.next_look > task.last_look;
  const auto unmoved_looks =
      task.asleep && lay_still ? (now - task.last_look) / run_.options.timers.period : 0;
  task.longest_gap = std::max(
      task.longest_gap, task.asleep ? schedule.cpu - task.schedule.cpu : now - task.last_look);
  log_particulars(task);
  const Nanos awake = pass_time(task, schedule, now, static_cast<std::uint64_t>(unmoved_looks));
  if (task.asleep && lay_still) charge_ended_sleep(task, awake);
  if (task.looks == 1 && task.stack && task.stack->recorded) {
    // Counting only up to the look would favour the ends of threads shorter than a period.
    account.add_past(task.stack, task.unrecorded_wall, task.asleep ? task.sleep->syscall_name : "");
  } else {
    account.write_off({}, task.unrecorded_wall);
  }
  account.settle(schedule.cpu);
  task.counters.reset();
  task.recorded = false;
  account.clear_backlog(walker_, false);
  if (account.has_backlog()) ended_.push_back(std::move(task.account));
  task.account.reset();
}

void Sampler::log_particulars(const Task& task) const {
  const auto log = [&](const std::string& label, std::uint64_t figure) {
    task.process->recorder(run_.hooks.begin_process)
        .log("THREAD: " + std::to_string(task.tid) + ", " + label + ": " + std::to_string(figure));
  };
  if (task.tapping.samples > 0) log("samples from perf events", task.tapping.samples);
  if (task.longest_gap > 2 * run_.options.timers.period + kGapWorthTelling) {
    log("longest gap in ms",
        std::chrono::ceil<std::chrono::milliseconds>(task.longest_gap).count());
  }
}

void Sampler::clear_ended_backlogs(bool give_up) {
  std::erase_if(ended_, [&](const std::unique_ptr<ThreadAccount>& account) {
    account->clear_backlog(walker_, give_up);
    return !account->has_backlog();
  });
}

/// Returns for how much of the time since the last look the thread ran or waited to.
Nanos Sampler::pass_time(Task& task, const Schedule& schedule, Clock::time_point now,
                         std::uint64_t looks) {
  const Nanos awake = schedule.cpu - task.schedule.cpu + schedule.queued - task.schedule.queued;
  const Nanos elapsed = std::max(now - task.last_look, Nanos::zero());
  task.last_look += elapsed;
  task.looked_in = now;
  task.next_look = {};
  task.note_schedule(schedule);
  if (task.recorded) {
    task.unrecorded_wall += elapsed;
    account_of(task).add_cost({}, elapsed, looks);
  }
  return awake;
}

void Sampler::look(Task& task, const Tick& tick, std::size_t crowd) {
  if (task.account) task.account->clear_backlog(walker_, false);
  if (task.interrupt) {
    // It has not run since, so the stack that is coming speaks for this look too.
    pass_time(task, task.schedule, tick.began, 1);
    return;
  }
  const std::optional<Schedule> schedule = task.probe.schedule();
  if (!schedule) return;
  const bool was_tapped = task.is_tapped();
  if (was_tapped && tapper_.attend(task, *schedule)) {
    task.looked_in = tick.began;
    return;
  }
  const Clock::time_point since = task.last_look;
  const bool same_sleep = task.asleep && schedule->turns == task.sleep->turns;
  const bool unmoved = task.job_stopped || (same_sleep && !wants_second_walk(task));
  if (task.asleep && !same_sleep) charge_ended_sleep(task, {});
  const Activity activity = unmoved ? Activity{} : task.probe.activity();
  if (!unmoved && activity.kind == Activity::Kind::kExiting) return;

  const bool dozed = task.asleep && same_sleep == unmoved &&
                     (task.next_look > since || tick.interval > 2 * tick.period);
  const auto looks =
      dozed ? std::max<long>((tick.began - since + tick.period / 2) / tick.period, 1) : 1;
  const Nanos unseen_cpu = schedule->cpu - task.schedule.cpu;
  const Nanos awake = pass_time(task, *schedule, tick.began, static_cast<std::uint64_t>(looks));
  ++task.looks;
  if (task.tripwire && (!unmoved || task.tripwire->has_tripped())) task.tripwire.reset();
  if (unmoved) return look_at_unmoved(task, tick, crowd);
  const bool running = activity.kind == Activity::Kind::kRunning;
  const bool slept_under_tap = was_tapped && !running;
  task.longest_gap = std::max(
      {task.longest_gap, unseen_cpu, tick.began - (dozed || slept_under_tap ? tick.due : since)});
  const bool stalled = tick.began - tick.due > kStall;
  if (dozed) charge_ended_sleep(task, awake + std::min(tick.interval, tick.period));
  if (task.recorded && (stalled || (dozed && !running))) {
    const Nanos seen = std::min(task.unrecorded_wall, tick.period);
    task.account->write_off({}, std::exchange(task.unrecorded_wall, seen) - seen);
  }
  task.asleep = false;
  if (!running) return look_at_sleeper(task, tick, activity, since);
  const Nanos unwatched = std::max(tick.began - since, tick.period);
  const Nanos interval = dozed        ? std::max(tick.period, unseen_cpu)
                         : stalled    ? tick.period
                         : was_tapped ? unwatched
                                      : std::min(tick.interval, 2 * unwatched);
  look_at_runner(task, tick, activity, unseen_cpu, interval);
}

void Sampler::look_at_runner(Task& task, const Tick& tick, const Activity& activity,
                             Nanos unseen_cpu, Nanos interval) {
  if (!takes_stacks(task) || may_be_timing_out(task, unseen_cpu, tick.began)) return;
  if (!task.repair.active()) {
    return interrupt(task, tick, {.interval = interval, .open_to_us = activity.open_to_us});
  }
  if (!task.stack) return;
  task.account->add_on_cpu(task.stack, std::exchange(task.unrecorded_wall, {}), interval,
                           task.schedule.cpu);
}

void Sampler::interrupt(Task& task, const Tick& tick, Interrupt interrupt) {
  if (!task.tracee().interrupt()) return;
  interrupt.due = tick.due;
  interrupt.began = tick.began;
  interrupt.sent = Clock::now();
  task.interrupt = interrupt;
}

void Sampler::capture(Task& task, const TraceeRegisters& registers) {
  task.asleep = false;
  if (!takes_stacks(task)) return;
  if (task.is_tapped())
    tapper_.take_off(task, task.probe.schedule().value_or(task.schedule), false);
  Stack& stack = task.fresh_stack();
  stack.deferred =
      walker_.walk_stopped(*task.process->space, task.tid, registers, task.hint, stack.path);
}

Sighting Sampler::answer(Task& task, const TraceeRegisters& registers) {
  Sighting sighting{*std::exchange(task.interrupt, std::nullopt), Clock::now()};
  const Interrupt& interrupt = sighting.interrupt;
  const Schedule schedule = task.probe.schedule().value_or(task.schedule);
  // Its last wait for a CPU ended just now, so that wait's length tells when it last ran.
  const Nanos waited = schedule.queued - task.schedule.queued;
  sighting.on_cpu = !interrupt.of_sleeper && sighting.stopped - waited >= interrupt.due;
  sighting.preempted = waited > Nanos::zero();
  sighting.sp = registers.sp();
  sighting.in_call = registers.syscall().number >= 0;
  sighting.yielding = registers.syscall().number == SYS_sched_yield;
  sighting.crowded_out = std::clamp(waited - (interrupt.sent - interrupt.began), Nanos::zero(),
                                    sighting.stopped - interrupt.sent);
  task.note_schedule(schedule);
  capture(task, registers);
  if (interrupt.of_sleeper) {
    task.sleep->disturbed = true;
    task.sleep->turns = schedule.turns;
    task.sleep->syscall_name = syscall_name(registers.syscall().number);
  }
  return sighting;
}

Nanos Sampler::record(Task& task, const Sighting& sighting) {
  if (!task.recorded) return {};
  const Interrupt& interrupt = sighting.interrupt;
  const Clock::time_point now = Clock::now();
  const Nanos wall = std::exchange(task.unrecorded_wall, {});
  if (sighting.on_cpu) {
    task.account->add_on_cpu(task.stack, wall, interrupt.interval, task.schedule.cpu);
  } else {
    task.account->note_off_cpu(task.schedule.cpu, now);
    task.account->add_off_cpu(task.stack, wall,
                              interrupt.of_sleeper ? task.sleep->syscall_name : "");
  }
  const Nanos held = sighting.on_cpu ? sighting.resumed - interrupt.began - sighting.crowded_out
                                     : sighting.resumed - sighting.stopped;
  task.account->add_cost(held, {}, 0);
  tapper_.note_stop(task, sighting, wall);
  return held;
}

void Sampler::try_to_tap(Task& task) {
  if (takes_stacks(task) && !task.repair.active() && !task.job_stopped) tapper_.try_to_tap(task);
}

}  // namespace hpcsample::tracer
