#include "tracer/engine/sleep_observer.hpp"

#include "tracer/arch/syscalls.hpp"
#include "tracer/proc/procfs.hpp"

namespace hpcsample::tracer {
namespace {

/// A thread that we stopped in its sleep gets back to it within this much.
constexpr std::uint64_t kTurnsToResleep = 3;
constexpr std::chrono::microseconds kCpuInKernel{200};

bool is_same_place(const Activity& one, const Activity& other) {
  return other.kind == Activity::Kind::kHidden || (one.sp == other.sp && one.pc == other.pc);
}

bool lacks_register(const SampledStack& stack) {
  return !stack.deferred && stack.path.end == WalkEnd::kMissingRegister;
}

/// The interpreter was not yet analysed when the stack was copied.
bool lacks_provided(const SampledStack& stack) {
  return !stack.deferred && has_unread_frames(stack.path);
}

}  // namespace

policy::Blocked SleepObserver::observe(SamplingTools& tools, const Subject& subject,
                                       const Activity& activity, const Schedule& schedule,
                                       Clock::time_point since) {
  const bool same_place = last_ && is_same_place(last_->where, activity);
  // Where the place is hidden, a second turn is the only sign that the thread is in another wait.
  const std::uint64_t turns =
      activity.kind == Activity::Kind::kHidden && !subject.under_repair ? 1 : kTurnsToResleep;
  const bool back_asleep = same_place && last_->disturbed && schedule.turns <= last_->turns + turns;
  std::string_view name = syscall_name(activity.call.number);
  if (back_asleep || (same_place && name == "restart_syscall")) name = last_->syscall;
  Sleep sleep{activity, name, {since, Clock::now()}, schedule.turns};
  if (last_ && last_->turns == sleep.turns) sleep.began = last_->began;
  const WaitKind kind = wait_kind(activity.call);
  if (kind == WaitKind::kFragile || kind == WaitKind::kDescriptor ||
      may_not_resume(activity.call, subject.caller)) {
    sleep.number = subject.probe.sleeps();
  }

  policy::Blocked seen{.schedule = schedule,
                       .site = policy::site_at(activity.sp, activity.pc),
                       .syscall = name,
                       .timed_wait = sleep.number != 0};
  if (subject.wants_stack) {
    sleep.stack = back_asleep ? last_->stack : subject.under_repair;
    if (back_asleep && last_->walk_was_deferred && lacks_provided(*sleep.stack))
      sleep.stack.reset();
    sleep.walk_was_deferred = back_asleep && sleep.stack && last_->walk_was_deferred;
    if (!sleep.stack) {
      sleep.stack = walk(tools, subject, activity);
      seen.needs_interrupt = !sleep.stack;
      sleep.walk_was_deferred = sleep.stack && sleep.stack->deferred;
    }
  }
  // If it has run meanwhile, what was read may be a mix of two states.
  const std::optional<Schedule> after = subject.probe.schedule();
  if (!after || after->turns != sleep.turns) {
    asleep_ = seen.needs_interrupt = false;
    if (same_place) seen.stack = last_->stack;
    return seen;
  }
  asleep_ = !seen.needs_interrupt;
  seen.stack = sleep.stack;
  last_ = std::move(sleep);
  return seen;
}

/// Null if the thread is better stopped for its registers.
SharedStack SleepObserver::walk(SamplingTools& tools, const Subject& subject,
                                const Activity& activity) {
  if (activity.kind == Activity::Kind::kHidden) return nullptr;
  SharedStack stack = tools.new_stack(0);
  for (const bool last_resort : {false, true}) {
    stack->deferred =
        tools.walker.walk_blocked(subject.caller.memory, subject.caller.tid, activity.pc,
                                  activity.sp, subject.hint, stack->path, last_resort);
    if (!lacks_register(*stack)) break;
    if (!last_resort && is_harmless_to_stop(activity.call, subject.caller)) return nullptr;
  }
  stack->file = file_of_call(subject.caller.tid, activity.call);
  stack->faulting = activity.call.number < 0;
  return stack;
}

void SleepObserver::note_stop(SharedStack stack, std::string_view syscall,
                              const Schedule& schedule) {
  last_->walk_was_deferred = stack && stack->deferred;
  last_->stack = std::move(stack);
  last_->syscall = syscall;
  last_->turns = schedule.turns;
  last_->disturbed = true;
}

bool SleepObserver::is_unmoved(const Schedule& schedule) const {
  // A walk that waited for its module shows only afterwards that it needs more.
  return asleep_ && schedule.turns == last_->turns &&
         !(last_->walk_was_deferred &&
           (lacks_register(*last_->stack) || lacks_provided(*last_->stack)));
}

bool SleepObserver::stack_is_final() const {
  return !asleep_ || !last_->walk_was_deferred || !last_->stack->deferred;
}

/// Some socket calls that are woken by their timeout check for signals first. An interrupt just
/// then would pass for one at the start of the next system call, and double the wait.
bool SleepObserver::may_be_timing_out(const Caller& caller, const Schedule& schedule,
                                      Nanos cpu_since_poll, Clock::time_point now) const {
  if (!last_ || schedule.turns != last_->turns + 1 || cpu_since_poll > kCpuInKernel ||
      wait_kind(last_->where.call) != WaitKind::kDescriptor) {
    return false;
  }
  const auto timeout = timeout_of(last_->where.call, caller);
  return timeout && now >= last_->began.earliest + timeout->length;
}

SyscallHistory SleepObserver::history(pid_t tid, const TraceeRegisters& registers,
                                      bool woken_early) const {
  if (!last_ || last_->number == 0 || last_->where.call != registers.syscall()) return {};
  const std::optional<TaskStatus> status = read_status(tid);
  // The stop that it is in now counts as one more sleep.
  if (!status || status->sleeps != last_->number + 1) return {};
  return {last_->began, woken_early || status->has_deliverable_signal()};
}

}  // namespace hpcsample::tracer
