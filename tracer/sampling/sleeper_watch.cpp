#include "tracer/sampling/sleeper_watch.hpp"

#include "tracer/proc/cpus.hpp"

namespace hpcsample::tracer {
namespace {

constexpr std::chrono::milliseconds kCheckInterval{15};
constexpr std::chrono::milliseconds kStir{3};
/// With fewer threads, the clock is no cheaper than the looks.
constexpr int kThreadsWorthWatching = 8;
/// Checks and the searches that they set off take about one part in this many of a core.
constexpr int kCheckSpacing = 60;

}  // namespace

void SleeperWatch::begin_tick(Clock::time_point now) {
  tick_began_ = now;
  checking_ = now >= next_check_;
}

bool SleeperWatch::is_stirring(const Process& process) {
  if (!checking_ || process.threads_born < kThreadsWorthWatching) return false;
  Watched& watched = watched_[process.info.pid];
  if (std::exchange(watched.process, &process) == nullptr) {
    clockid_t clock{};
    const auto cpu =
        clock_getcpuclockid(process.info.pid, &clock) == 0 ? read_clock(clock) : std::nullopt;
    watched.seen = Nanos(process.cpu_seen);
    watched.lead = cpu.value_or(watched.seen) - watched.seen;
    watched.stirring = watched.lead > watched.usual_lead + kStir;
  }
  return watched.stirring;
}

void SleeperWatch::end_tick() {
  if (!checking_) return;
  std::erase_if(watched_, [](const auto& entry) { return entry.second.process == nullptr; });
  for (auto& [pid, watched] : watched_) {
    const Nanos found = Nanos(std::exchange(watched.process, nullptr)->cpu_seen) - watched.seen;
    if (watched.stirring) watched.usual_lead = std::max(watched.usual_lead, watched.lead - found);
  }
  const Clock::time_point now = Clock::now();
  next_check_ = now + std::max<Nanos>(kCheckInterval, kCheckSpacing * (now - tick_began_));
}

}  // namespace hpcsample::tracer
