#include "tracer/policy/thread_policy.hpp"

#include <utility>

namespace hpcsample::tracer::policy {
namespace {

/// A perf sampler costs about two stops to open, so a short thread is better without.
constexpr int kStopsBeforePerf = 2;
/// Added when a stop shows that a perf sampler would do badly, and taken off one by one.
constexpr int kStopsAfterBadSign = 4;
constexpr int kStopsAfterRefusal = 50;
constexpr int kMostStopsBeforePerf = 100;
constexpr int kMostTurnsAPeriod = 10;

template <typename Seen, typename... Kinds>
constexpr bool kIsOneOf = (std::is_same_v<Seen, Kinds> || ...);

}  // namespace

ThreadPolicy::ThreadPolicy(const Settings& settings, Clock::time_point start,
                           const Schedule& schedule, std::uint32_t seed)
    : settings_(settings),
      ledger_(start, schedule.cpu),
      random_(seed),
      method_(StopSampling(settings, schedule)),
      stops_before_perf_(kStopsBeforePerf),
      at_stop_(schedule),
      stop_time_(start) {}

template <typename Seen>
Decision ThreadPolicy::decide(StopSampling& stops, const Seen& seen, Clock::time_point now) {
  if constexpr (kIsOneOf<Seen, Unmoved, Runnable, Blocked>) {
    return {stops.on(seen, ledger_)};
  } else if constexpr (kIsOneOf<Seen, Stopped>) {
    stops.on(seen, ledger_);
    return consider_perf(seen, now);
  } else if constexpr (kIsOneOf<Seen, JobStop, JobContinued>) {
    stops.on(seen, ledger_);
  } else if constexpr (kIsOneOf<Seen, PerfOpened>) {
    stops.settle(ledger_);
    // No sample is drawn for the moment between the stop and the opening.
    ledger_.note_time(now);
    ledger_.give({stopped_at_, {.wall = ledger_.wall().left()}});
    method_ =
        std::make_unique<PerfSampling>(settings_, seen, std::move(stopped_at_), ledger_, random_());
    stops_before_perf_ = kStopsBeforePerf;
  } else if constexpr (kIsOneOf<Seen, Checkpoint>) {
    stops.settle(ledger_);
  } else if constexpr (kIsOneOf<Seen, Exited>) {
    stops.end(seen.schedule, now, ledger_);
  }
  return {};
}

template <typename Seen>
Decision ThreadPolicy::decide(Perf& perf, const Seen& seen, Clock::time_point now) {
  if constexpr (kIsOneOf<Seen, PerfBatch>) {
    const Decision decision = perf->on(seen, now, ledger_);
    if (decision.action == Action::kClosePerf) stops_before_perf_ = 2 * kStopsAfterBadSign;
    return decision;
  } else if constexpr (kIsOneOf<Seen, Runnable, Blocked>) {
    return {perf->on(seen)};
  } else if constexpr (kIsOneOf<Seen, Stopped>) {
    perf->on(seen, now);
  } else if constexpr (kIsOneOf<Seen, Checkpoint>) {
    perf->settle(ledger_);
  } else if constexpr (kIsOneOf<Seen, PerfClosed, JobStop, Exited>) {
    return decide(return_to_stops(*perf), seen, now);
  }
  return {};
}

Decision ThreadPolicy::on(const Observation& observation, Clock::time_point now) {
  return std::visit([&](auto& method, const auto& seen) { return decide(method, seen, now); },
                    method_, observation);
}

StopSampling& ThreadPolicy::return_to_stops(PerfSampling& perf) {
  const Schedule schedule = perf.schedule();
  StopSampling::State state = perf.close(ledger_);
  at_stop_ = schedule;
  stop_time_ = ledger_.now();
  return method_.emplace<StopSampling>(settings_, schedule, std::move(state));
}

Decision ThreadPolicy::consider_perf(const Stopped& stop, Clock::time_point now) {
  // Stops may never find a thread on a CPU that it has to compete for, but perf events do.
  const bool competes =
      stop.may_use_perf && stop.schedule.cpu - at_stop_.cpu > settings_.perf_period / 2;
  if (!stop.on_cpu && !competes) return {};
  const auto turns = stop.schedule.turns - std::exchange(at_stop_, stop.schedule).turns;
  const double periods = share_of(now - std::exchange(stop_time_, now), settings_.perf_period);
  if (stop.copy == Stopped::Copy::kFallsShort ||
      static_cast<double>(turns) > kMostTurnsAPeriod * std::max(periods, 1.0)) {
    stops_before_perf_ = std::min(stops_before_perf_ + kStopsAfterBadSign, kMostStopsBeforePerf);
    return {};
  }
  stops_before_perf_ = std::max(stops_before_perf_ - 1, 0);
  if (stops_before_perf_ > 0 || stop.copy != Stopped::Copy::kSuffices || !stop.may_use_perf) {
    return {};
  }
  stops_before_perf_ = kStopsAfterRefusal;
  stopped_at_ = stop.stack;
  return {Action::kOpenPerf, draw_perf_period(settings_.perf_period, random_)};
}

NextPoll ThreadPolicy::next_poll() const {
  const Perf* perf = std::get_if<Perf>(&method_);
  return perf != nullptr ? (*perf)->next_poll() : std::get<StopSampling>(method_).next_poll();
}

}  // namespace hpcsample::tracer::policy
