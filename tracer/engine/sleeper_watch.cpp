#include "tracer/engine/sleeper_watch.hpp"

#include "tracer/proc/cpus.hpp"

namespace hpcsample::tracer {
namespace {

constexpr std::chrono::milliseconds kCheckInterval{15};
constexpr std::chrono::milliseconds kStir{8};
constexpr int kLeadMemory = 256;
/// With fewer threads, the clock is no cheaper than the polls.
constexpr int kThreadsWorthWatching = 8;
/// Even while sleepers keep waking, the searches take at most one part in this many of a core.
constexpr int kCheckSpacing = 10;

}  // namespace

void SleeperWatch::begin_tick(Clock::time_point now) { checking_ = now >= next_check_; }

bool SleeperWatch::is_stirring(const Process& process) {
  if (!checking_ || process.threads_born < kThreadsWorthWatching) return false;
  Watched& watched = watched_[process.info.pid];
  if (!std::exchange(watched.checked, true)) {
    if (own_cpu_ == Nanos::zero()) own_cpu_ = own_cpu_time();
    clockid_t clock{};
    const auto cpu =
        clock_getcpuclockid(process.info.pid, &clock) == 0 ? read_clock(clock) : std::nullopt;
    watched.lead = cpu ? *cpu - Nanos(process.cpu_seen) : Nanos::zero();
    watched.found = {};
    watched.stirring = watched.lead > watched.usual_lead + kStir;
  }
  return watched.stirring;
}

void SleeperWatch::note_found(const Process& process, Nanos cpu) {
  if (cpu == Nanos::zero()) return;
  const auto watched = watched_.find(process.info.pid);
  if (watched != watched_.end()) watched->second.found += cpu;
}

void SleeperWatch::end_tick() {
  if (!checking_) return;
  std::erase_if(watched_, [](const auto& entry) { return !entry.second.checked; });
  if (watched_.empty()) return;
  for (auto& [pid, watched] : watched_) {
    watched.checked = false;
    // It sinks slowly, so that one late poll of a busy thread does not blind the watch for good.
    watched.usual_lead -= watched.usual_lead / kLeadMemory;
    if (watched.stirring) {
      watched.usual_lead = std::max(watched.usual_lead, watched.lead - watched.found);
    }
  }
  const Nanos cost = own_cpu_time() - std::exchange(own_cpu_, {});
  next_check_ = Clock::now() + std::max<Nanos>(kCheckInterval, kCheckSpacing * cost);
}

}  // namespace hpcsample::tracer
