#include "tracer/supervisor/sampler_process.hpp"

#include <sys/resource.h>

#include <csignal>

#include "fnbounds/base/error.hpp"
#include "tracer/proc/procfs.hpp"

namespace hpcsample::tracer {
namespace {

/// One operation on a busy parallel file system can take seconds.
constexpr std::chrono::seconds kLongestStall{20};
/// A process that is stuck inside a file system cannot die yet, and is not worth the job's time.
constexpr std::chrono::seconds kTimeToDie{1};

}  // namespace

SamplerProcess::SamplerProcess(EventLoop& loop, ForkedSampler forked,
                               std::function<void(const SamplerReport&)> on_report,
                               std::function<void(const End&)> on_end)
    : loop_(loop),
      pid_(forked.pid),
      channel_(std::move(forked.channel)),
      on_report_(std::move(on_report)),
      on_end_(std::move(on_end)),
      patience_(loop),
      death_(loop),
      older_children_(std::move(forked.older_children)) {
  channel_.listen(loop, [this](const SamplerReport& report) { hear(report); });
}

void SamplerProcess::hear(const SamplerReport& report) {
  if (const auto* failed = std::get_if<report::Failed>(&report)) {
    if (end_.failure.empty()) end_.failure = failed->cause.data();
  } else if (std::holds_alternative<report::Refused>(report)) {
    end_.refused = true;
  } else if (std::holds_alternative<report::Finished>(report)) {
    end_.finished = true;
    impatient_ = false;
    patience_.cancel();
  }
  on_report_(report);
}

void SamplerProcess::on_child_event(const ChildEvent& event) {
  if (event.kind == ChildEvent::Kind::kEnded) {
    if (event.pid == pid_) return conclude(event.outcome);
    orphans_.erase(event.pid);
  } else if (event.kind == ChildEvent::Kind::kStopped && event.pid == pid_) {
    ::kill(pid_, SIGCONT);
  }
}

void SamplerProcess::conclude(const Outcome& outcome) {
  channel_.drain();
  end_.outcome = outcome;
  if (outcome == Outcome{}) {
    end_.failure.clear();
  } else {
    if (end_.failure.empty()) end_.failure = describe(outcome);
    for (const pid_t child : list_children(getpid(), getpid())) orphans_.insert(child);
    for (const pid_t child : older_children_) orphans_.erase(child);
    orphans_.erase(pid_);
  }
  pid_ = 0;
  patience_.cancel();
  death_.cancel();
  on_end_(end_);
}

std::string SamplerProcess::describe(const Outcome& outcome) const {
  if (outcome.signal == 0) return "exited with status " + std::to_string(outcome.exit_code);
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  prlimit(pid_, RLIMIT_CPU, nullptr, &limit);
  // The kernel holds the limit against a count of ticks, which differs a little from this clock.
  const double seconds = std::chrono::duration<double>(cpu_time()).count();
  if (outcome.signal == SIGKILL && seconds > 0.8 * static_cast<double>(limit.rlim_max)) {
    return "was killed at the limit on CPU time (ulimit -t)";
  }
  return "was killed by " + signal_name(outcome.signal);
}

Nanos SamplerProcess::cpu_time() const {
  clockid_t clock{};
  timespec time{};
  if (clock_getcpuclockid(pid_, &clock) == 0) clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + Nanos(time.tv_nsec);
}

void SamplerProcess::kill(const std::string& failure) {
  if (pid_ == 0 || !end_.failure.empty()) return;
  end_.failure = failure;
  ::kill(pid_, SIGKILL);
  death_.at(Clock::now() + kTimeToDie, [this] { conclude({.signal = SIGKILL}); });
}

void SamplerProcess::lose_patience() {
  if (pid_ != 0 && !std::exchange(impatient_, true)) check_progress(Nanos(-1));
}

void SamplerProcess::check_progress(Nanos cpu_before) {
  const Nanos cpu = cpu_time();
  if (cpu == cpu_before) {
    return kill("was ended after " + std::to_string(kLongestStall.count()) + " s without progress");
  }
  patience_.at(Clock::now() + kLongestStall, [this, cpu] { check_progress(cpu); });
}

void SamplerProcess::reap_helpers(pid_t bystander) {
  constexpr std::chrono::milliseconds kCheckInterval{2};
  orphans_.erase(bystander);
  const Clock::time_point limit = Clock::now() + kTimeToDie;
  while (!orphans_.empty() && Clock::now() < limit) loop_.run(Clock::now() + kCheckInterval);
}

}  // namespace hpcsample::tracer
