// A ThreadSampler's life, and its polls. What it does at a stop is in thread_sampler_stops.cpp.

#include "tracer/engine/thread_sampler.hpp"

#include <sched.h>

#include <algorithm>

namespace hpcsample::tracer {
namespace {

using policy::Action;

/// A copy of a stack is walked against later mappings, so those have to be at rest.
constexpr std::chrono::seconds kRestAfterCodeChange{2};
/// Longer than any time between two polls of a sleeper.
constexpr std::chrono::seconds kClockNeededFor{4};
constexpr int kPeriodsBeforeSparingFiles = 100;

policy::ThreadPolicy policy_for(const TimerOptions& timers, const Origin& origin) {
  return {{timers.period, perf_period(timers), timers.real_time},
          origin.time,
          origin.schedule,
          static_cast<std::uint32_t>(origin.time.time_since_epoch().count())};
}

}  // namespace

ThreadSampler::ThreadSampler(Run& run, Process& process, pid_t tid, const SyscallRepair& repair)
    : run_(run),
      process_(process),
      tid_(tid),
      repair_(repair),
      probe_(process.info.pid, tid, run.descriptors),
      policy_(policy_for(run.options.timers, {Clock::now()})) {}

bool ThreadSampler::takes_stacks() const {
  return recorded_ && (run_.options.timers.cpu_time || run_.options.timers.real_time);
}

bool ThreadSampler::takes_sleeping_stacks() const {
  return recorded_ && run_.options.timers.real_time;
}

bool ThreadSampler::suits_perf() const {
  const Clock::time_point now = Clock::now();
  // Providers are not asked about perf's copies.
  return !hint_.had_provided && !perf_.has_met_interpreter() &&
         now > process_.space->code_changed_at() + kRestAfterCodeChange &&
         now > process_.clock_needed_until.load();
}

bool ThreadSampler::must_leave_perf() const {
  return perf_.is_open() && (perf_.is_outgrown() || !suits_perf());
}

void ThreadSampler::begin_recording(const Origin& origin, bool at_once) {
  policy_ = policy_for(run_.options.timers, origin);
  schedule_ = origin.schedule;
  sleeps_.note_awake();
  const int number = tid_ == process_.info.pid ? 0 : ++process_.threads_born;
  const std::vector<int>& ignored = run_.options.ignored_threads;
  recorded_ = std::find(ignored.begin(), ignored.end(), number) == ignored.end();
  if (at_once || run_.hooks.watch_thread) open_record();
}

void ThreadSampler::open_record() {
  if (recorded_ && !record_) record_.emplace(run_, process_, tid_, policy_.ledger());
}

std::optional<Origin> ThreadSampler::withdraw() {
  if (!recorded_ || record_) return std::nullopt;
  recorded_ = false;
  return Origin{polled_at(), schedule_};
}

void ThreadSampler::end_recording(SamplingTools& tools, std::optional<Schedule> last) {
  if (!recorded_) return;
  open_record();
  wakeup_.reset();
  if (last) note_schedule(*last);
  if (perf_.is_open()) read_perf(tools, true);
  perf_.close();
  tell(policy::Exited{schedule_}, perf_.exited_at().value_or(Clock::now()));
  record_->close(tools, policy_.ledger(), perf_.samples());
  record_.reset();
  recorded_ = false;
}

void ThreadSampler::stop_counters() {
  if (record_) record_->stop_counters();
}

void ThreadSampler::checkpoint() {
  tell(policy::Checkpoint{}, polled_at());
  if (record_) record_->report_cost(policy_.ledger());
}

void ThreadSampler::note_schedule(const Schedule& latest) {
  process_.cpu_seen += (latest.cpu - schedule_.cpu).count();
  if (record_) record_->add_schedule(schedule_, latest);
  schedule_ = latest;
}

policy::Decision ThreadSampler::tell(const policy::Observation& observation,
                                     Clock::time_point now) {
  const policy::Decision decision = policy_.on(observation, now);
  if (record_) record_->take_samples(policy_.ledger());
  policy_.ledger().samples().clear();
  return decision;
}

bool ThreadSampler::poll(SamplingTools& tools, const policy::Tick& tick, std::size_t crowd) {
  open_record();
  if (record_) record_->finish_walks(tools.walker);
  if (interrupt_ && !perf_.is_open()) {
    tell(policy::Unmoved{tick, schedule_}, tick.began);
    return true;
  }
  const std::optional<Schedule> schedule = probe_.schedule();
  if (!schedule) return false;
  const Nanos cpu_since_poll = schedule->cpu - schedule_.cpu;
  note_schedule(*schedule);
  if (perf_.is_open()) return poll_perf(tools, tick, cpu_since_poll);
  if (!job_stopped_ && !sleeps_.is_unmoved(schedule_)) {
    wakeup_.reset();
    return poll_activity(tools, tick, cpu_since_poll, polled_at());
  }
  poll_unmoved(tools, tick, crowd);
  return true;
}

void ThreadSampler::poll_unmoved(SamplingTools& tools, const policy::Tick& tick,
                                 std::size_t crowd) {
  using Wakeup = policy::Unmoved::Wakeup;
  if (has_woken()) wakeup_.reset();
  const policy::Unmoved seen{tick, schedule_, crowd, is_watched() ? Wakeup::kArmed : Wakeup::kNone,
                             sleeps_.stack_is_final()};
  if (tell(seen, tick.began).action == Action::kArmWakeup && !wakeup_ && run_.perf.ready()) {
    wakeup_ = std::make_unique<WakeupEvent>(run_.perf, tid_, tools.rouse);
  }
  const Clock::time_point next = next_poll().time;
  if (wakeup_ && !is_watched() && next > tick.began) {
    process_.clock_needed_until = tick.began + kClockNeededFor;
  }
  if (next > tick.began + kPeriodsBeforeSparingFiles * tick.period) probe_.spare_files();
}

bool ThreadSampler::poll_perf(SamplingTools& tools, const policy::Tick& tick,
                              Nanos cpu_since_poll) {
  const Clock::time_point since = polled_at();
  const Clock::time_point began = Clock::now();
  const policy::Decision decision = read_perf(tools, false);
  if (perf_.exited_at()) return false;
  if (decision.action == Action::kReadActivity) {
    if (!poll_activity(tools, tick, cpu_since_poll, since)) return false;
  } else if (sched_getcpu() == perf_.cpu()) {
    record_->add_held(Clock::now() - began);
  }
  if (!interrupt_ && (decision.action == Action::kClosePerf || must_leave_perf())) close_perf();
  return true;
}

policy::Decision ThreadSampler::read_perf(SamplingTools& tools, bool ending) {
  const Clock::time_point now = Clock::now();
  const auto events = perf_.read(tools, process_, tid_, ending);
  const policy::PerfBatch batch{schedule_, events, std::exchange(wants_stop_, false)};
  const policy::Decision decision = policy_.on(batch, perf_.exited_at().value_or(now));
  if (decision.perf_period) perf_.restart(*decision.perf_period);
  record_->take_samples(policy_.ledger());
  policy_.ledger().samples().clear();
  return decision;
}

void ThreadSampler::close_perf() {
  perf_.close();
  tell(policy::PerfClosed{}, polled_at());
}

bool ThreadSampler::poll_activity(SamplingTools& tools, const policy::Tick& tick,
                                  Nanos cpu_since_poll, Clock::time_point since) {
  const Activity activity = probe_.activity();
  if (activity.kind == Activity::Kind::kExiting) return false;
  const bool running = activity.kind == Activity::Kind::kRunning;
  // The stack of a system call under repair was taken when it was cut.
  const SharedStack under_repair = repair_.active() ? stopped_at_ : nullptr;
  policy::Decision decision;
  if (running) {
    sleeps_.note_awake();
    const bool samples = takes_stacks() && !sleeps_.may_be_timing_out(caller(), schedule_,
                                                                      cpu_since_poll, tick.began);
    // A perf sampler is not closed while an interrupt is out, and every poll may want one.
    const bool may_interrupt = samples && !repair_.active() && !must_leave_perf();
    decision =
        tell(policy::Runnable{tick, schedule_, may_interrupt, samples ? under_repair : nullptr},
             tick.began);
  } else {
    policy::Blocked seen =
        sleeps_.observe(tools, {caller(), probe_, hint_, takes_sleeping_stacks(), under_repair},
                        activity, schedule_, since);
    seen.tick = tick;
    decision = tell(seen, tick.began);
  }
  if (decision.action == Action::kInterrupt && Tracee(tid_).interrupt()) {
    interrupt_ = Interrupt{.due = tick.due,
                           .began = tick.began,
                           .sent = Clock::now(),
                           .of_sleeper = !running,
                           .can_be_seized = activity.open_to_us,
                           .of_busy_thread = running && cpu_since_poll > tick.period / 2};
  }
  return true;
}

}  // namespace hpcsample::tracer
