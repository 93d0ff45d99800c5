#include "tracer/engine/tapper.hpp"

#include <sched.h>

#include <bit>

namespace hpcsample::tracer {
namespace {

/// What a sample takes from its thread in a virtual machine, which is more than elsewhere.
constexpr Nanos kCostOfTapSample = std::chrono::microseconds(20);
constexpr Nanos kShortestTapPeriod = std::chrono::microseconds(100);
constexpr Nanos kLongestTapWindow = std::chrono::milliseconds(200);
/// In periods. Reading fewer samples at a time saves too little.
constexpr int kWindowToBegin = 4;
constexpr int kWindowToStay = 2;
/// A thread that has given no sample for this many periods is doing something else now.
constexpr int kBlindPeriods = 3;
/// By how much the account of a thread that is on a CPU usually lags, at most.
constexpr Nanos kSchedulerTick = std::chrono::milliseconds(4);
constexpr Nanos kPunctual = std::chrono::microseconds(100);
constexpr double kPeriodSpread = 0.25;
/// A copy of a stack is walked against later mappings, so those have to be at rest.
constexpr std::chrono::seconds kRestAfterCodeChange{2};
constexpr std::uint64_t kShortestStackCopy = 8 << 10;
/// The kernel's record of a sample, less the stack.
constexpr std::uint64_t kRecordBytes = 256;

Nanos tap_period(const TimerOptions& timers) {
  return std::max({timers.period, kShortestTapPeriod,
                   scaled(kCostOfTapSample, 1 / timers.max_overhead.value_or(1))});
}

std::uint32_t copy_size_for(std::uint64_t deepest) {
  const std::uint64_t size = std::bit_ceil(std::max(2 * deepest, kShortestStackCopy));
  return static_cast<std::uint32_t>(
      std::min<std::uint64_t>(size - kRecordBytes, kLongestStackCopy));
}

bool is_beyond_doubt(const CallPath& path) {
  if (path.end == WalkEnd::kNotUnwound) return path.frames.front().module != ModuleId::kNone;
  return path.end == WalkEnd::kBase && !path.scanned;
}

/// What brings a batch into line with the scheduler's account of the thread.
struct Correction {
  double stolen_share = 0;  ///< Of the missed time.
  double cpu_scale = 1;
};

/// The event's clock runs on while a hypervisor has the CPU, and the scheduler's does not.
Correction correct(const Tapping& tapping, const PerfSampler::Batch& batch, Nanos scheduled) {
  const Timeline& timeline = tapping.tap->timeline();
  Stretch sum;
  for (const PerfSampler::Sample& sample : batch.samples) sum += sample.before;
  const Nanos clocked = tapping.unclaimed.cpu() + sum.cpu() + timeline.open().cpu();
  const Nanos lag = timeline.is_running() ? kSchedulerTick : Nanos::zero();
  const Nanos stolen = std::clamp(clocked - scheduled - lag, Nanos::zero(), sum.missed);
  return {share_of(stolen, sum.missed), std::min(share_of(scheduled, clocked - stolen), 2.0)};
}

bool is_fit_for_taps(const Process& process) {
  const Clock::time_point now = Clock::now();
  return now > process.space->code_changed_at() + kRestAfterCodeChange &&
         now > process.clock_needed_until.load();
}

}  // namespace

Tapper::Tapper(Run& run, StackWalker& walker)
    : run_(run),
      walker_(walker),
      period_(tap_period(run.options.timers)),
      longest_window_(std::min(PerfSampler::kSamplesKept * period_, kLongestTapWindow)),
      random_(static_cast<std::uint32_t>(Clock::now().time_since_epoch().count())) {}

TapCredit& Tapper::credit_of(Task& task) const {
  return task.tapping.credit ? *task.tapping.credit
                             : task.tapping.credit.emplace(2 * longest_window_);
}

Nanos Tapper::window(Task& task) const {
  return std::min(credit_of(task).balance(), longest_window_);
}

/// Each window has a period of its own, so that a periodic program cannot fall into step.
Nanos Tapper::draw_period(Nanos window) {
  // A restart loses half a period on average.
  const double mean = share_of(window, window + period_ / 2);
  return scaled(period_, mean / std::uniform_real_distribution(1 - kPeriodSpread,
                                                               1 + kPeriodSpread)(random_));
}

void Tapper::note_stop(Task& task, const Sighting& sighting, Nanos wall) const {
  const Interrupt& interrupt = sighting.interrupt;
  const std::uint64_t depth = raw(task.hint.top) - raw(sighting.sp);
  const bool in_unseen_call = sighting.in_call && !run_.perf.sees_kernel();
  // Otherwise the call may only have been where the scheduler switched.
  const bool punctual = sighting.on_cpu && interrupt.began - interrupt.due < kPunctual;
  TapCredit& credit = credit_of(task);
  if (sighting.yielding && !sighting.on_cpu) {
    credit.forfeit();  // A tap would give its time in the queue to the code that ran.
  } else if (interrupt.of_sleeper || (in_unseen_call && punctual) || task.stack->deferred ||
             !is_beyond_doubt(task.stack->path) || depth >= kLongestStackCopy) {
    credit.deter(wall);
  } else if (!in_unseen_call) {
    credit.earn(wall);
    task.tapping.deepest = std::max(task.tapping.deepest, depth);
  }
}

void Tapper::try_to_tap(Task& task) {
  const Nanos first_window = window(task);
  if (first_window < period_ || !run_.perf.ready() || first_window < kWindowToBegin * period_ ||
      !is_fit_for_taps(*task.process)) {
    return;
  }
  Tapping& tapping = task.tapping;
  tapping.tap = PerfSampler::open(run_.perf, task.tid, copy_size_for(tapping.deepest),
                                  draw_period(first_window));
  if (!tapping.tap) return credit_of(task).forfeit();
  if (period_ > run_.options.timers.period) run_.rate_was_lowered = true;
  task.account->share_among_claims(task.schedule.cpu);
  // No sample is drawn for the moment between the stop and the tap, so the stop's stands for it.
  const Clock::time_point now = Clock::now();
  const Nanos meanwhile = now - std::exchange(task.last_look, now);
  task.account->add_past(task.stack, meanwhile, {});
  task.account->add_cost({}, meanwhile, 0);
  task.next_look = now + first_window;
  tapping.read_at = now;
  tapping.queued = {};
}

bool Tapper::attend(Task& task, const Schedule& schedule) {
  PerfSampler& tap = *task.tapping.tap;
  const Clock::time_point began = Clock::now();
  const PerfSampler::Batch& batch = tap.read(began);
  tap.restart(draw_period(std::max(window(task), period_)));
  record(task, batch, schedule, false);
  if (!may_stay(task)) {
    hand_back(task);
    return false;
  }
  task.next_look = began + window(task);
  if (sched_getcpu() == task.cpu) task.account->add_cost(Clock::now() - began, {}, 0);
  return true;
}

void Tapper::take_off(Task& task, const Schedule& schedule, bool ending) {
  record(task, task.tapping.tap->read(Clock::now()), schedule, ending);
  hand_back(task);
}

void Tapper::record(Task& task, const PerfSampler::Batch& batch, const Schedule& schedule,
                    bool ending) {
  Tapping& tapping = task.tapping;
  code_.since = std::exchange(tapping.read_at, Clock::now());
  code_.ending = ending;
  code_.remapped.clear();
  for (const RingRecord* mapping : batch.mappings) {
    code_.remapped.push_back({mapping->address, mapping->address + mapping->count});
  }
  walker_.begin_copies(*task.process->space, task.tid, code_);

  const Correction correction = correct(tapping, batch, task.account->uncharged(schedule.cpu));
  for (auto [sample, before] : batch.samples) {
    task.cpu = sample->cpu;
    const Nanos stolen = scaled(before.missed, correction.stolen_share);
    before += {.queued = stolen, .missed = -stolen};
    const bool usable = walk(task, *sample);
    if (!usable) before += {.running = -before.running, .missed = before.running};
    tapping.unclaimed += before;
    if (usable)
      post(task, std::exchange(tapping.unclaimed, {}), correction.cpu_scale, sample->time);
  }
  tapping.tap->release();
  task.note_schedule(schedule);
}

void Tapper::post(Task& task, const Stretch& stretch, double cpu_scale,
                  Clock::time_point time) const {
  Tapping& tapping = task.tapping;
  ThreadAccount& account = *task.account;
  // Time in the queue follows the running time, also where that is missed.
  const Nanos queued = scaled(stretch.queued, share_of(stretch.running, stretch.cpu()));
  const Nanos seen = stretch.running + queued;
  account.add_tapped(task.stack, scaled(stretch.running, cpu_scale), seen, time);
  account.write_off(scaled(stretch.missed, cpu_scale), stretch.wall() - seen);
  // A wait for the CPU counts as looks too, as it does where each is made.
  const auto queued_looks = (tapping.queued + queued) / period_ - tapping.queued / period_;
  account.add_cost({}, stretch.wall(), static_cast<std::uint64_t>(1 + queued_looks));
  tapping.queued += queued;
  ++tapping.samples;
  task.last_look += stretch.wall();
  task.longest_gap = std::max(task.longest_gap, stretch.blind());
  credit_of(task).earn(seen);
  credit_of(task).pay(stretch.blind());
}

/// False unless the copy gives the whole stack beyond doubt.
bool Tapper::walk(Task& task, const RingRecord& sample) {
  if (!sample.has_registers) return false;
  CallPath& path = task.fresh_stack().path;
  walker_.walk_next_copy(registers_from(sample.registers), sample.stack, path);
  if (is_beyond_doubt(path)) return true;
  if (path.end == WalkEnd::kUnreadableStack) {
    task.tapping.deepest = std::max<std::uint64_t>(task.tapping.deepest, sample.stack.size());
  }
  return false;
}

bool Tapper::may_stay(Task& task) const {
  const Tapping& tapping = task.tapping;
  const Timeline& timeline = tapping.tap->timeline();
  const Nanos blind = tapping.unclaimed.blind() + timeline.open().blind();
  // Only a stop can show whether a thread that waits much for its CPU has begun to yield it.
  const Nanos queued = tapping.queued + timeline.open().queued;
  return timeline.asleep_for() == Nanos::zero() && blind < kBlindPeriods * period_ &&
         window(task) - blind >= kWindowToStay * period_ && queued < credit_of(task).balance() &&
         copy_size_for(tapping.deepest) == tapping.tap->stack_bytes() &&
         is_fit_for_taps(*task.process);
}

/// Of the time since the last sample, the next look can speak only for the state that it will find.
void Tapper::hand_back(Task& task) const {
  const std::unique_ptr<PerfSampler> tap = std::move(task.tapping.tap);
  Stretch rest = std::exchange(task.tapping.unclaimed, {});
  rest += tap->timeline().open();
  const Nanos sleep = tap->timeline().asleep_for();
  const Nanos unseen = sleep > Nanos::zero() ? rest.wall() - sleep : rest.asleep;
  task.account->write_off({}, unseen);
  task.account->add_cost({}, unseen, static_cast<std::uint64_t>((rest.queued + sleep) / period_));
  task.last_look += unseen;
  task.longest_gap = std::max(task.longest_gap, unseen);
  task.next_look = {};
  task.account->backdate_next_look(task.last_look);
  credit_of(task).pay(sleep > Nanos::zero() ? rest.blind() - sleep : rest.asleep);
  credit_of(task).deter(rest.blind());
}

}  // namespace hpcsample::tracer
