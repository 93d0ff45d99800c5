// How a Sampler treats the threads that it finds asleep.

#include <algorithm>

#include "tracer/engine/sampler.hpp"
#include "tracer/proc/procfs.hpp"

namespace hpcsample::tracer {
namespace {

/// Long sleepers together cost a lane about one look in this time.
constexpr std::chrono::milliseconds kSleeperSpacing{2};
constexpr std::chrono::seconds kLongestDoze{2};
/// So that a checkpoint still holds most of a sleep that goes on.
constexpr int kCrowdedDozeOneIn = 6;
/// A tripwire does not tell of a quick move from one wait to another, so a sleeper that has one is
/// still looked at in time to get all but this part of its sleep right.
constexpr int kWatchedDozeOneIn = 50;
/// A thread that we stopped in its sleep gets back to it within this much.
constexpr std::uint64_t kTurnsToResleep = 3;

bool is_same_place(const Activity& one, const Activity& other) {
  return other.kind == Activity::Kind::kHidden || (one.sp == other.sp && one.pc == other.pc);
}

bool lacks_register(const Stack& stack) {
  return !stack.deferred && stack.path.end == WalkEnd::kMissingRegister;
}

/// Until then its time is held back, so that it goes to the whole stack if there is to be one.
bool holds_time_back(const Task& task) {
  return task.asleep && task.sleep->walk_was_deferred && task.stack->deferred;
}

}  // namespace

/// A sleeper's walk that waited for its module shows only afterwards that it needs more.
bool Sampler::wants_second_walk(const Task& task) {
  return task.sleep->walk_was_deferred && lacks_register(*task.stack);
}

void Sampler::look_at_unmoved(Task& task, const Tick& tick, std::size_t crowd) {
  if (!holds_time_back(task)) record_off_cpu(task, tick);
  if (!task.job_stopped) let_doze(task, tick, crowd);
}

void Sampler::let_doze(Task& task, const Tick& tick, std::size_t crowd) {
  const Nanos slept = tick.began - task.sleep->began.latest;
  Nanos doze = std::min<Nanos>(slept / kCrowdedDozeOneIn, kSleeperSpacing * crowd);
  if (const Nanos watched_doze = slept / kWatchedDozeOneIn;
      watched_doze > tick.period && run_.perf.ready()) {
    if (!task.tripwire) task.tripwire = std::make_unique<WakeupEvent>(run_.perf, task.tid, rouse_);
    if (task.is_watched()) doze = std::max(doze, watched_doze);
  }
  doze = std::min<Nanos>(doze, kLongestDoze);
  if (task.tripwire && !task.is_watched() && doze > 2 * tick.period) {
    task.process->clock_needed_until = tick.began + 2 * kLongestDoze;
  }
  if (doze > 2 * tick.period) task.next_look = tick.began + doze;
  if (doze > 100 * tick.period) task.probe.spare_files();
}

void Sampler::look_at_sleeper(Task& task, const Tick& tick, const Activity& activity,
                              Clock::time_point since) {
  const bool same_place = task.sleep && is_same_place(task.sleep->where, activity);
  const bool back_asleep = same_place && task.sleep->disturbed &&
                           task.schedule.turns <= task.sleep->turns + kTurnsToResleep;
  std::string_view name = syscall_name(activity.call.number);
  if (back_asleep || (same_place && name == "restart_syscall")) name = task.sleep->syscall_name;
  Sleep sleep{activity, name, {since, Clock::now()}, task.schedule.turns};
  if (task.sleep && task.sleep->turns == sleep.turns) sleep.began = task.sleep->began;
  const WaitKind kind = wait_kind(activity.call);
  if (kind == WaitKind::kFragile || kind == WaitKind::kDescriptor) {
    sleep.number = task.probe.sleeps();
  }

  // The stack of a call under repair was taken when it was cut.
  const bool walks = takes_sleeping_stacks(task) && !back_asleep && !task.repair.active();
  const bool needs_stop = walks && !walk_sleeper(task, activity);
  sleep.walk_was_deferred = walks && !needs_stop && task.stack->deferred;
  // If it has run meanwhile, what was read may be a mix of two states.
  const std::optional<Schedule> after = task.probe.schedule();
  if (!after || after->turns != sleep.turns) return;
  task.sleep = sleep;
  if (needs_stop) return interrupt(task, tick, {.of_sleeper = true});
  task.asleep = true;
  record_off_cpu(task, tick);
}

/// False if it is better stopped for its registers.
bool Sampler::walk_sleeper(Task& task, const Activity& activity) {
  if (activity.kind == Activity::Kind::kHidden) return false;
  Stack& stack = task.fresh_stack();
  for (const bool last_resort : {false, true}) {
    stack.deferred = walker_.walk_blocked(*task.process->space, task.tid, activity.pc, activity.sp,
                                          task.hint, stack.path, last_resort);
    if (!lacks_register(stack)) break;
    if (!last_resort && is_harmless_to_stop(activity.call, task.caller())) return false;
  }
  return true;
}

void Sampler::record_off_cpu(Task& task, const Tick& tick) {
  if (!task.recorded) return;
  task.account->note_off_cpu(task.schedule.cpu, tick.began);
  if (task.tapping.credit) task.tapping.credit->deter(std::max(task.unrecorded_wall, tick.period));
  if (!task.stack) return;
  task.account->add_off_cpu(task.stack, std::exchange(task.unrecorded_wall, {}),
                            task.job_stopped ? "stopped" : task.sleep->syscall_name);
}

void Sampler::charge_ended_sleep(Task& task, Nanos awake) {
  if (!takes_sleeping_stacks(task) || !task.stack) return;
  const Nanos asleep = std::max(task.unrecorded_wall - awake, Nanos::zero());
  task.account->add_past(task.stack, asleep, task.sleep->syscall_name);
  task.unrecorded_wall -= asleep;
}

SyscallHistory Sampler::history(const Task& task, const TraceeRegisters& registers,
                                bool woken_early) {
  if (!task.sleep || task.sleep->number == 0 || task.sleep->where.call != registers.syscall()) {
    return {};
  }
  const std::optional<TaskStatus> status = read_status(task.tid);
  // The stop that it is in now counts as one more sleep.
  if (!status || status->sleeps != task.sleep->number + 1) return {};
  return {task.sleep->began, woken_early || status->has_deliverable_signal()};
}

}  // namespace hpcsample::tracer
