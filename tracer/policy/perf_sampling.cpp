#include "tracer/policy/perf_sampling.hpp"

#include <cmath>
#include <utility>

namespace hpcsample::tracer::policy {
namespace {

/// The account of a thread that is on a CPU lags by up to a scheduler tick, of 100 Hz at the least.
constexpr Nanos kAccountingLag = std::chrono::milliseconds(10);
/// Over this much CPU time, that lag hardly matters.
constexpr Nanos kCpuCheckedAtOnce = std::chrono::milliseconds(100);
constexpr std::size_t kMostSamplesHeld = 256;
constexpr Nanos kLongestWindow = std::chrono::milliseconds(200);
constexpr int kPeriodsBetweenRestarts = 16;
constexpr double kPeriodSpread = 0.25;
constexpr int kPeriodsRemembered = 100;
/// Each switch starts or cancels the event's timer. About this many cost as much as a stop.
constexpr int kSwitchesWorthAStop = 40;
/// A thread that runs less than this leaves its buffer to others.
constexpr double kLeastRunningShare = 0.03;
constexpr double kMostUncopiedShare = 0.5;
/// Stops a period, for a thread that always waits for its CPU: after a yield, and otherwise.
constexpr double kStopsAfterYield = 0.5;
constexpr double kStopsWhileQueued = 0.05;

double uniform(std::minstd_rand& random, double low, double high) {
  return std::uniform_real_distribution(low, high)(random);
}

Nanos cpu_of(const Samples& samples) {
  Nanos cpu{};
  for (const WeightedSample& sample : samples) cpu += sample.weight.cpu;
  return cpu;
}

}  // namespace

Nanos draw_perf_period(Nanos mean, std::minstd_rand& random) {
  // A restart loses half a period on average.
  constexpr double kShortened = 1 - 0.5 / (kPeriodsBetweenRestarts * 1.5);
  return scaled(mean, kShortened / uniform(random, 1 - kPeriodSpread, 1 + kPeriodSpread));
}

PerfSampling::PerfSampling(const Settings& settings, const PerfOpened& opened, StackRef stack,
                           const Ledger& ledger, std::uint32_t seed)
    : settings_(settings),
      window_(std::min(opened.capacity * settings.perf_period, kLongestWindow)),
      random_(seed),
      timeline_(ledger.now(), opened.period),
      schedule_{.cpu = ledger.cpu().total()},
      opened_(ledger.now()),
      sampled_(std::move(stack)),
      kernel_(settings.perf_period),
      uncopied_(settings.perf_period),
      sleep_(settings.perf_period),
      running_(kPeriodsRemembered * settings.perf_period, {}),
      queued_(kPeriodsRemembered * settings.perf_period, {}),
      switch_cost_(kPeriodsRemembered * settings.perf_period, 4 * settings.perf_period) {
  plan_next_poll(opened_);
}

Decision PerfSampling::on(const PerfBatch& batch, Clock::time_point now, Ledger& ledger) {
  const Nanos period = settings_.perf_period;
  const Nanos elapsed = std::max(now - ledger.now(), Nanos::zero());
  schedule_ = batch.schedule;
  ledger.note_time(now);
  ledger.note_cpu(batch.schedule.cpu);
  ledger.count_periods(share_of(elapsed, period));

  std::vector<Stretch>& stretches = timeline_.follow(batch.events, ledger.now());
  discount_stolen_time(stretches, ledger);
  for (const Stretch& stretch : stretches) {
    if (stretch.tick == Stretch::Tick::kLost) ledger.note_gap(stretch.length);
    if (stretch.tick == Stretch::Tick::kDropped && stretch.state == Stretch::State::kRunning) {
      ledger.count_kernel_time(stretch.length);
    }
    place(stretch);
  }
  const bool asleep = timeline_.state() == Stretch::State::kAsleep;
  const bool awaits_stop = std::holds_alternative<AwaitingStop>(state_);
  kernel_.end_batch(elapsed, awaits_stop, placed_);
  uncopied_.end_batch(elapsed, awaits_stop, placed_);
  sleep_.end_batch(elapsed, placed_);
  for (const PerfEvent& event : batch.events) {
    if (event.kind != PerfEvent::Kind::kSample) switch_cost_.add(period / kSwitchesWorthAStop);
  }
  for (RecentShare* share : {&running_, &queued_, &switch_cost_}) share->pass(elapsed);
  if (timeline_.state() != Stretch::State::kRunning || placed_.size() > kMostSamplesHeld ||
      cpu_of(placed_) > kCpuCheckedAtOnce) {
    hand_out(ledger);
  }

  const bool stops = next_poll_.may_interrupt || batch.wants_stop || kernel_.needs_stop_now() ||
                     uncopied_.needs_stop_now();
  plan_next_poll(ledger.now());
  if (awaits_stop) return {};
  state_ = Sampling{};
  if (is_better_stopped()) return {Action::kClosePerf};
  if (asleep) {
    return {sleep_.is_unseen() && settings_.weighs_sleep ? Action::kReadActivity : Action::kNone};
  }
  Decision decision;
  // Not in a sleep, which would give the last sample before each a longer share.
  if (run_since_restart_ > kPeriodsBetweenRestarts * period && timeline_.overdue() == Nanos{}) {
    run_since_restart_ = {};
    decision.perf_period = draw_perf_period(period, random_);
    timeline_.restart(*decision.perf_period);
  }
  if (stops) {
    state_ = StopDue{};
    decision.action = Action::kReadActivity;
  }
  return decision;
}

/// The event's clock runs on while a hypervisor has the CPU, and the scheduler's does not. That
/// looks like samples dropped in the kernel, but is a wait for the CPU.
void PerfSampling::discount_stolen_time(std::vector<Stretch>& stretches,
                                        const Ledger& ledger) const {
  Nanos excess = cpu_of(placed_) + withheld_cpu() - ledger.cpu().left();
  if (timeline_.state() == Stretch::State::kRunning) excess -= kAccountingLag;
  for (const Stretch& stretch : stretches) {
    if (stretch.state == Stretch::State::kRunning) excess += stretch.length;
  }
  // The longest runs are the least likely to be the program's own.
  while (excess > settings_.perf_period / 2) {
    Stretch* longest = nullptr;
    for (Stretch& stretch : stretches) {
      if (stretch.state == Stretch::State::kRunning && stretch.tick == Stretch::Tick::kDropped &&
          stretch.length < 2 * excess && (longest == nullptr || stretch.length > longest->length)) {
        longest = &stretch;
      }
    }
    if (longest == nullptr) return;
    excess -= longest->length;
    longest->state = Stretch::State::kQueued;
    longest->tick = Stretch::Tick::kSampled;
  }
}

void PerfSampling::place(const Stretch& stretch) {
  if (stretch.state == Stretch::State::kAsleep) return place_sleep(stretch);
  const bool was_traced_asleep = sleep_.length() > settings_.perf_period;
  sleep_.end(random_, placed_);
  if (was_traced_asleep) placed_.push_back({sampled_, {}, stretch.start});
  if (stretch.tick != Stretch::Tick::kDropped) kernel_.end_run(placed_);
  if (stretch.tick == Stretch::Tick::kSampled) uncopied_.end_run(placed_);
  place_awake(stretch);
}

void PerfSampling::place_sleep(const Stretch& stretch) {
  // To the kernel our stop is a sleep like any other.
  const auto* resumed = std::get_if<Resumed>(&state_);
  const auto* awaiting = std::get_if<AwaitingStop>(&state_);
  if (resumed != nullptr && stretch.start <= resumed->stopped && !sleep_.seen()) {
    return placed_.push_back({resumed->stack, {.wall = stretch.length}});
  }
  if (awaiting != nullptr && !awaiting->sleep) {
    return kernel_.extend_run({.wall = stretch.length}, stretch.start);
  }
  kernel_.write_off(placed_);
  uncopied_.write_off(placed_);
  sleep_.extend(stretch.length, stretch.start);
  kernel_.note_sleep(sleep_.length());
  uncopied_.note_sleep(sleep_.length());
}

void PerfSampling::place_awake(const Stretch& stretch) {
  const bool runs = stretch.state == Stretch::State::kRunning;
  const Weight weight{runs ? stretch.length : Nanos::zero(), stretch.length};
  (runs ? running_ : queued_).add(stretch.length);
  run_since_restart_ += weight.cpu;
  if (stretch.sample) {
    sampled_ = stretch.sample;
    placed_.push_back({sampled_, weight, stretch.start});
  } else if (stretch.tick == Stretch::Tick::kLost) {
    placed_.push_back({.weight = weight});
  } else if (!runs && yielded_at_) {
    placed_.push_back({yielded_at_, weight});
  } else if (stretch.tick == Stretch::Tick::kDropped) {
    kernel_.extend_run(weight, stretch.start);
  } else if (stretch.tick == Stretch::Tick::kUncopied) {
    uncopied_.extend_run(weight, stretch.start);
  } else if (!placed_.empty() && placed_.back().stack == sampled_) {
    placed_.back().weight += weight;
  } else {
    placed_.push_back({sampled_, weight});
  }
}

Action PerfSampling::on(const Runnable& poll) {
  if (!std::holds_alternative<StopDue>(state_)) return Action::kNone;
  state_ = Sampling{};
  if (poll.known) kernel_.see(poll.known, {}, placed_);
  if (poll.known || !poll.may_interrupt) return Action::kNone;
  state_ = AwaitingStop{};
  return Action::kInterrupt;
}

Action PerfSampling::on(const Blocked& poll) {
  state_ = Sampling{};
  // Otherwise it fell asleep after the reading.
  if (!sleep_.is_unseen()) return Action::kNone;
  if (poll.timed_wait) {
    prompt_until_ = poll.tick.began + kPeriodsRemembered * settings_.perf_period;
    plan_next_poll(poll.tick.began);
  }
  if (poll.needs_interrupt) {
    state_ = AwaitingStop{poll.site};
    return Action::kInterrupt;
  }
  if (poll.stack) sleep_.see({poll.stack, {}, {}, poll.syscall}, poll.site, spacing_, placed_);
  return Action::kNone;
}

void PerfSampling::on(const Stopped& stop, Clock::time_point now) {
  const auto* awaiting = std::get_if<AwaitingStop>(&state_);
  if (awaiting != nullptr && awaiting->sleep) {
    sleep_.see({stop.stack, {}, {}, stop.syscall}, *awaiting->sleep, spacing_, placed_);
  } else if (!stop.on_cpu && !kernel_.needs_stop_now()) {
    yielded_at_ = stop.place == Stopped::Place::kYield ? stop.stack : nullptr;
  } else if (stop.place != Stopped::Place::kUser) {
    kernel_.see(stop.stack, stop.site, placed_);
  } else if (stop.copy == Stopped::Copy::kFallsShort) {
    uncopied_.see(stop.stack, stop.site, placed_);
  }
  state_ = Resumed{stop.stack, now};
  plan_next_poll(now);
}

Nanos PerfSampling::withheld_cpu() const {
  return kernel_.withheld_cpu() + uncopied_.withheld_cpu() + timeline_.overdue();
}

/// The switches say whose the time is, and the scheduler how much of it there was.
void PerfSampling::hand_out(Ledger& ledger) {
  constexpr double kMostScale = 2;
  const Nanos clocked = cpu_of(placed_);
  const double scale =
      std::min(share_of(ledger.cpu().left(), clocked + withheld_cpu()), kMostScale);
  for (WeightedSample& sample : placed_) {
    if (!sample.stack) ledger.note_gap(sample.weight.wall);
    sample.weight.cpu = scaled(sample.weight.cpu, scale);
    ledger.give(std::move(sample));
  }
  placed_.clear();
}

void PerfSampling::settle(Ledger& ledger) { hand_out(ledger); }

StopSampling::State PerfSampling::close(Ledger& ledger) {
  StopSampling::State next = StopSampling::Running{};
  if (const std::optional<WeightedSample>& seen = sleep_.seen()) {
    next = StopSampling::Sleeping{seen->stack, seen->waiting_in, schedule_.turns,
                                  ledger.now() - sleep_.length()};
  }
  if (std::holds_alternative<AwaitingStop>(state_)) next = StopSampling::AwaitingStop{};
  place_awake({.length = timeline_.overdue()});
  timeline_.restart(settings_.perf_period);
  sleep_.end(random_, placed_);
  kernel_.write_off(placed_);
  uncopied_.write_off(placed_);
  hand_out(ledger);
  ledger.write_off({ledger.cpu().left(), ledger.wall().left()});
  return next;
}

void PerfSampling::plan_next_poll(Clock::time_point now) {
  const Nanos period = settings_.perf_period;
  const double stops = kernel_.sightings().rate() + uncopied_.sightings().rate() +
                       queued_.value() * (yielded_at_ ? kStopsAfterYield : kStopsWhileQueued);
  const double sleeps = now < prompt_until_      ? 1
                        : settings_.weighs_sleep ? sleep_.sightings().rate()
                                                 : 0;
  // At first nothing is known of the thread, so it is not left alone for long.
  const Nanos window = std::min(window_, 4 * period + (now - opened_));
  const double polls = std::max(sleeps, share_of(period, window));
  spacing_ = scaled(period, 1 / std::min(stops + polls, 1.0));
  const Nanos until_poll =
      sleeps == polls ? std::min(scaled(period, uniform(random_, 0.5, 1.5) / polls), window)
                      : scaled(window, uniform(random_, 0.8, 1));
  // With no memory, so that how long a sighting lasts does not depend on where it was made.
  const double until_stop = stops >= 1 ? 0 : -std::log(uniform(random_, 1e-9, 1));
  const bool stops_first = until_stop < stops * share_of(until_poll, period);
  const Nanos wait = stops_first ? scaled(period, until_stop / stops) : until_poll;
  next_poll_ = {sleeps >= 1 ? now : now + wait, stops_first};
}

bool PerfSampling::is_better_stopped() const {
  const bool is_idle =
      running_.value() + queued_.value() < kLeastRunningShare && !sleep_.is_unseen();
  return is_idle || switch_cost_.value() >= 1 || uncopied_.sightings().share() > kMostUncopiedShare;
}

}  // namespace hpcsample::tracer::policy
