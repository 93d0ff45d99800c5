#include "test/unit/policy/simulation.hpp"

#include <algorithm>

namespace hpcsample::tracer::policy {
namespace {

using PhaseKind = Phase::Kind;

struct KnownStack final : SeenStack {
  int function = 0;
  Clock::time_point seen;
};

class Simulation {
 public:
  Simulation(const std::vector<Phase>& life, const Machine& machine, std::uint32_t seed)
      : phase_(life.begin()),
        end_(life.end()),
        machine_(machine),
        random_(seed),
        policy_({machine.period, machine.period}, now_, {}, seed) {
    if (phase_->is_on_cpu()) ++schedule_.turns;
  }

  Replay run() {
    while (live_until(next_tick())) poll();
    if (until_sample_) tell(PerfBatch{schedule_, events_});
    tell(Exited{schedule_});
    result_.passed = {schedule_.cpu, now_.time_since_epoch()};
    judge_sleeps();
    return result_;
  }

 private:
  bool happens(double chance) { return std::bernoulli_distribution(chance)(random_); }
  bool has_mishap() { return machine_.has_mishaps && happens(0.01); }

  Clock::time_point next_tick() {
    const Nanos interval =
        scaled(machine_.period, std::uniform_real_distribution(0.5, 1.5)(random_));
    const Clock::time_point due = std::max(now_ + interval, policy_.next_poll().time);
    const Nanos late = !has_mishap() ? Nanos{} : machine_.period * (happens(0.1) ? 1500 : 30);
    tick_ = {due, due + late, due + late - tick_.began, machine_.period};
    return tick_.began;
  }

  StackRef stack_now() const {
    auto stack = std::make_shared<KnownStack>();
    stack->function = phase_->function;
    stack->seen = now_;
    return stack;
  }

  /// False once its life is over.
  bool live_until(Clock::time_point time) {
    while (phase_ != end_ && now_ < time) {
      Nanos step = std::min(phase_->length - into_phase_, time - now_);
      const bool ticks = until_sample_ && phase_->is_on_cpu();
      if (ticks) step = std::min(step, *until_sample_);
      now_ += step;
      into_phase_ += step;
      const Weight weight{phase_->is_on_cpu() ? step : Nanos{}, step};
      result_.truth[phase_->function] += weight;
      schedule_.cpu += weight.cpu;
      if (ticks && (*until_sample_ -= step) == Nanos{}) take_sample();
      if (into_phase_ == phase_->length) begin_next_phase();
    }
    return phase_ != end_;
  }

  void take_sample() {
    until_sample_ = perf_period_;
    if (phase_->kind == PhaseKind::kKernel) return;
    events_.push_back(
        {PerfEvent::Kind::kSample, now_, phase_->kind == PhaseKind::kUser ? stack_now() : nullptr});
  }

  void begin_next_phase() {
    using Event = PerfEvent::Kind;
    const Phase& before = *phase_++;
    into_phase_ = {};
    if (before.kind == PhaseKind::kQueued) schedule_.queued += before.length;
    if (phase_ == end_ || (before.is_on_cpu() && phase_->is_on_cpu())) return;
    if (phase_->is_on_cpu()) ++schedule_.turns;
    if (!until_sample_) return;
    if (phase_->kind == PhaseKind::kAsleep) note_sleep();
    events_.push_back({phase_->is_on_cpu()                  ? Event::kResumed
                       : phase_->kind == PhaseKind::kAsleep ? Event::kAsleep
                                                            : Event::kPreempted,
                       now_});
  }

  /// The policy will know of this sleep.
  void note_sleep() {
    const Clock::time_point start = now_ - into_phase_;
    sleeps_[start + phase_->length] = {schedule_.cpu, start.time_since_epoch()};
  }

  Decision tell(const Observation& observation) {
    const Decision decision = policy_.on(observation, now_);
    for (const WeightedSample& sample : policy_.ledger().samples()) {
      const auto* stack = static_cast<const KnownStack*>(sample.stack.get());
      result_.handed_out += sample.weight;
      result_.profile[stack != nullptr ? stack->function : Replay::kNotSampled] += sample.weight;
      if (stack != nullptr) given_[stack->seen] += sample.weight;
    }
    policy_.ledger().samples().clear();
    return decision;
  }

  [[nodiscard]] Schedule visible_schedule() const {
    Schedule visible = schedule_;
    if (phase_->is_on_cpu() && machine_.accounting_tick > Nanos{}) {
      visible.cpu -= std::min(into_phase_, visible.cpu % machine_.accounting_tick);
    }
    return visible;
  }

  void poll() {
    ++result_.polls;
    if (until_sample_) {
      read_perf();
    } else if (asleep_at_turn_ == schedule_.turns && phase_->kind == PhaseKind::kAsleep) {
      tell(Unmoved{tick_, schedule_, 1,
                   happens(0.5) ? Unmoved::Wakeup::kArmed : Unmoved::Wakeup::kNone});
    } else {
      read_activity();
    }
    if (has_mishap()) tell(Checkpoint{});
  }

  void read_perf() {
    if (has_mishap()) {
      // What is lost may have been a sleep.
      for (; !events_.empty() && happens(0.8); events_.pop_back()) {
        sleeps_.erase(sleeps_.upper_bound(events_.back().time), sleeps_.end());
      }
      events_.push_back({PerfEvent::Kind::kLost});
    }
    const Decision decision = tell(PerfBatch{visible_schedule(), events_});
    events_.clear();
    if (decision.perf_period) until_sample_ = perf_period_ = *decision.perf_period;
    if (decision.action == Action::kReadActivity) return read_activity();
    if (decision.action == Action::kClosePerf || has_mishap()) {
      until_sample_.reset();
      tell(PerfClosed{});
    }
  }

  void read_activity() {
    if (phase_->kind == PhaseKind::kAsleep) {
      note_sleep();
      asleep_at_turn_ = schedule_.turns;
      tell(Blocked{tick_, schedule_, stack_now(), site(), "futex"});
    } else if (tell(Runnable{tick_, visible_schedule()}).action == Action::kInterrupt) {
      stop();
    }
  }

  [[nodiscard]] Site site() const { return Site{static_cast<std::uint64_t>(phase_->function)}; }

  void stop() {
    ++result_.stops;
    const Decision decision =
        tell(Stopped{.schedule = schedule_,
                     .stack = stack_now(),
                     .site = site(),
                     .place = phase_->kind == PhaseKind::kKernel ? Stopped::Place::kSyscall
                                                                 : Stopped::Place::kUser,
                     .copy = phase_->kind == PhaseKind::kDeep ? Stopped::Copy::kFallsShort
                                                              : Stopped::Copy::kSuffices,
                     .on_cpu = phase_->is_on_cpu(),
                     .may_use_perf = machine_.has_perf});
    if (decision.action != Action::kOpenPerf) return;
    until_sample_ = perf_period_ = *decision.perf_period;
    tell(PerfOpened{perf_period_, 32});
  }

  void judge_sleeps() {
    Weight after;
    auto given = given_.rbegin();
    for (auto sleep = sleeps_.rbegin(); sleep != sleeps_.rend(); ++sleep) {
      const auto& [end, before] = *sleep;
      for (; given != given_.rend() && given->first > end; ++given) after += given->second;
      Weight& worst = result_.from_before_a_sleep;
      worst.cpu = std::max(worst.cpu, after.cpu - (result_.passed.cpu - before.cpu));
      worst.wall = std::max(worst.wall, after.wall - (result_.passed.wall - before.wall));
    }
  }

  std::vector<Phase>::const_iterator phase_;
  std::vector<Phase>::const_iterator end_;
  Nanos into_phase_{};
  Machine machine_;
  std::minstd_rand random_;
  Clock::time_point now_;
  Schedule schedule_;
  ThreadPolicy policy_;
  Tick tick_;
  std::optional<std::uint64_t> asleep_at_turn_;
  std::optional<Nanos> until_sample_;  ///< Set while a perf sampler is open.
  Nanos perf_period_{};
  std::vector<PerfEvent> events_;
  std::map<Clock::time_point, Weight> sleeps_;  ///< By their end: what had passed before.
  std::map<Clock::time_point, Weight> given_;   ///< By when the stack was seen.
  Replay result_;
};

}  // namespace

Replay replay(const std::vector<Phase>& life, const Machine& machine, std::uint32_t seed) {
  return Simulation(life, machine, seed).run();
}

}  // namespace hpcsample::tracer::policy
