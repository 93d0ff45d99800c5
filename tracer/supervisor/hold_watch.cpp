#include "tracer/supervisor/hold_watch.hpp"

#include <sys/ptrace.h>

#include <algorithm>
#include <csignal>

#include "fnbounds/base/file.hpp"
#include "fnbounds/base/text.hpp"
#include "tracer/proc/procfs.hpp"

namespace hpcsample::tracer {
namespace {

/// Time is counted in polls, so that a job that was suspended as a whole does not look stuck.
constexpr Nanos kHoldPollInterval = std::chrono::milliseconds(250);
constexpr int kPollsAfterSignal = 40;
constexpr Nanos kLongestHold = std::chrono::milliseconds(1500);
/// A tracing thread that can run is more likely short of a CPU than stuck.
constexpr int kLeniencyWithRunnable = 4;

/// A job stop shows the same state as any other ptrace stop, but another code.
bool awaits_tracer(pid_t pid, pid_t tid) {
  constexpr std::size_t kExitCodeAfterName = 49;
  const std::string stat = read_file(task_path(pid, tid, "stat")).value_or("");
  const std::string_view line = std::string_view(stat).substr(0, stat.rfind('\n'));
  const auto fields = split(line.substr(line.rfind(')') + 1), ' ');
  if (fields.size() <= kExitCodeAfterName) return false;
  const int code = parse_integer<int>(fields[kExitCodeAfterName]).value_or(0);
  return code != 0 && (code >> 8 != PTRACE_EVENT_STOP || (code & 0xff) == SIGTRAP);
}

}  // namespace

void HoldWatch::start(pid_t command, pid_t sampler) {
  command_ = command;
  sampler_ = sampler;
  if (std::exchange(polls_left_, kPollsAfterSignal) > 0) return;
  holds_.clear();
  timer_.at(Clock::now() + kHoldPollInterval, [this] { poll(); });
}

void HoldWatch::stop() {
  polls_left_ = 0;
  timer_.cancel();
}

void HoldWatch::poll() {
  const Clock::time_point began = Clock::now();
  std::map<pid_t, Hold> holds;
  poll_process(command_, holds);
  for (const pid_t pid : list_descendants(command_)) poll_process(pid, holds);
  holds_ = std::move(holds);
  if (std::any_of(holds_.begin(), holds_.end(),
                  [](const auto& hold) { return hold.second.length >= kLongestHold; })) {
    stop();
    return on_stuck_();
  }
  if (--polls_left_ == 0) return;
  // Among thousands of threads, polling is kept to a twentieth of the time.
  const Clock::time_point now = Clock::now();
  timer_.at(now + std::max(kHoldPollInterval, 20 * (now - began)), [this] { poll(); });
}

void HoldWatch::poll_process(pid_t pid, std::map<pid_t, Hold>& holds) const {
  const std::vector<pid_t> threads = list_threads(pid);
  for (const pid_t tid : threads) {
    const auto status = read_status(tid);
    if (!status || status->tracer == 0) continue;
    const bool unreaped = status->is_dead() && (tid != pid || threads.size() == 1);
    const bool stopped =
        status->state == 't' && (tid == command_ ? !is_job_stopped_() : awaits_tracer(pid, tid));
    const auto tracer = unreaped || stopped ? read_status(status->tracer) : std::nullopt;
    if (!tracer || tracer->process != sampler_) continue;
    Hold& hold = holds[tid] = {status->sleeps};
    const auto before = holds_.find(tid);
    if (before == holds_.end() || before->second.sleeps != hold.sleeps) continue;
    hold.length = before->second.length +
                  kHoldPollInterval / (tracer->state == 'R' ? kLeniencyWithRunnable : 1);
  }
}

}  // namespace hpcsample::tracer
