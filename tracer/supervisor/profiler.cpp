#include "tracer/supervisor/profiler.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <thread>

#include "fnbounds/base/text.hpp"
#include "tracer/arguments/messages.hpp"
#include "tracer/supervisor/library_start.hpp"
#include "tracer/supervisor/summary.hpp"

namespace hpcsample::tracer {
namespace {

constexpr std::chrono::milliseconds kRoutineInterval{200};
/// Long enough for each tracing thread to tick once.
constexpr std::chrono::milliseconds kCatchUpTime{60};
constexpr std::chrono::microseconds kFirstRepairCheck{100};
constexpr Nanos kPatienceWithHelper = std::chrono::seconds(10);
/// Open MPI allows one second between SIGTERM and SIGKILL.
constexpr Nanos kHurriedPatienceWithHelper = std::chrono::milliseconds(400);
constexpr std::chrono::seconds kSilentWait{1};
/// The helpers of a runtime, such as Open MPI's daemon, end just after the command.
constexpr std::chrono::milliseconds kTimeForHelpersToEnd{250};
constexpr std::chrono::milliseconds kSurvivorInterval{2};

std::vector<output::MetricSpec> timer_metrics(const TimerOptions& timers) {
  const double hertz = 1 / std::chrono::duration<double>(timers.period).count();
  std::vector<output::MetricSpec> metrics;
  if (timers.cpu_time) metrics.push_back({.name = "CPUTIME", .requested_hertz = hertz});
  if (timers.real_time) metrics.push_back({.name = "REALTIME", .requested_hertz = hertz});
  return metrics;
}

/// At the hard limit the kernel kills without warning.
bool is_near_cpu_limit() {
  constexpr double kReserveSeconds = 0.3;
  rlimit limit{};
  getrlimit(RLIMIT_CPU, &limit);
  if (limit.rlim_max == RLIM_INFINITY) return false;
  const double used = static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
  return used + kReserveSeconds > static_cast<double>(limit.rlim_max);
}

}  // namespace

Profiler::Profiler(const RunOptions& options, const std::string& program,
                   const Inheritance& inheritance, Inbox& inbox)
    : options_(options),
      inbox_(inbox),
      run_{program, options.job_id, options.rank, timer_metrics(options.timers),
           inheritance.parent()} {
  const Notify notify = [&inbox](const std::string& note) { inbox.post_note(note); };
  Hooks hooks{
      .begin_process = [this](const auto& info) { return measurement_->begin_process(info); },
      .notify = notify,
      .note_loss = [this](auto cause, auto detail) { measurement_->note_loss(cause, detail); }};
  if (!options.counters.empty()) {
    counters_.emplace(options.counters, run_.metrics.size(),
                      [this, notify](const std::string& note) {
                        measurement_->note_loss(output::LossCause::kCounters, note);
                        notify(note);
                      });
    for (output::MetricSpec& metric : counters_->metrics())
      run_.metrics.push_back(std::move(metric));
    hooks.watch_thread = [this](pid_t tid, auto space, auto& recorder) -> std::shared_ptr<void> {
      return counters_->watch(tid, *library_, std::move(space), recorder);
    };
  }
  // Its notes are printed at once, since the main thread is not yet there to be told.
  const auto on_module = [this](const auto& module) { measurement_->add_module(module); };
  // In a launch, Ctrl-C meanwhile ends the waiting command, and so the run.
  library_ = options.command.empty()
                 ? start_library(options.capture, inheritance, on_module, cli::say)
                 : std::make_unique<ModuleLibrary>(options.capture, on_module, cli::say);
  measurement_.emplace(options.record, run_, notify);
  pool_.emplace(options, *library_, std::move(hooks));
}

Profiler::~Profiler() = default;

std::string Profiler::status() const {
  return status_text(measurement_->totals(), Clock::now() - began_);
}

void Profiler::hurry(Clock::time_point now) {
  hurried_ = true;
  checkpoint_soon(now);
}

void Profiler::checkpoint_soon(Clock::time_point now) {
  if (finished_ || checkpoint_due_) return;
  pool_->catch_up();
  checkpoint_due_ = now + kCatchUpTime;
}

Clock::time_point Profiler::attend(Clock::time_point now) {
  if (now >= next_routine_) {
    pool_->break_deadlocks();
    if (is_near_cpu_limit() && !std::exchange(near_cpu_limit_, true)) checkpoint_soon(now);
    next_routine_ = now + kRoutineInterval;
  }
  if (checkpoint_due_ && now >= *checkpoint_due_) {
    checkpoint_due_.reset();
    if (!finished_) measurement_->request_checkpoint();
  }
  return checkpoint_due_.value_or(next_routine_);
}

void Profiler::note_survivors() {
  if (finished_) return;
  const Clock::time_point limit = Clock::now() + (hurried_ ? Nanos::zero() : kTimeForHelpersToEnd);
  while (!pool_->processes().empty() && Clock::now() < limit) {
    std::this_thread::sleep_for(kSurvivorInterval);
  }
  for (const output::ProcessInfo& process : pool_->processes()) {
    if (pool_->has_let_go(process.pid)) continue;
    measurement_->note_loss(
        output::LossCause::kLeftRunning,
        std::string(base_name(process.executable)) + " (pid " + std::to_string(process.pid) + ")");
  }
}

void Profiler::note_missing_samples() {
  const output::RunTotals totals = measurement_->totals();
  // The recorder counts the samples that it drops itself as lost too.
  if (totals.lost > 0 && !measurement_->has_loss(output::LossCause::kSamplesDropped)) {
    measurement_->note_loss(output::LossCause::kCounters,
                            "the kernel's buffer overflowed, so lower their rate");
  }
  if (pool_->rate_was_lowered() || measurement_->has_loss(output::LossCause::kRealTimePriority)) {
    return;
  }
  if (const auto shortfall = rate_shortfall(run_, totals)) {
    measurement_->note_loss(output::LossCause::kLowRate, *shortfall);
  }
}

void Profiler::finish() {
  if (std::exchange(finished_, true)) return;
  const Nanos elapsed = Clock::now() - began_;
  pool_->leave(hurried_ ? kHurriedPatienceWithHelper : kPatienceWithHelper);
  counters_.reset();
  note_missing_samples();
  const output::RunTotals totals = measurement_->finish(hurried_);
  inbox_.show_status("");
  inbox_.tell_notes();
  if (options_.quiet || totals.processes == 0) return;
  if (pool_->rate_was_lowered()) cli::say(lowered_rate_text(totals, options_.timers.max_overhead));
  cli::say(summary_text({run_, totals, measurement_->directory(), elapsed}));
}

void Profiler::await_repairs(std::optional<Nanos> patience) {
  const Clock::time_point start = Clock::now();
  bool explained = false;
  while (!pool_->has_left()) {
    const Nanos waited = Clock::now() - start;
    if (patience && waited > *patience) return;
    if (waited > kSilentWait && !std::exchange(explained, true)) {
      cli::say(
          "the profile is written; staying until a system call that tracing cut is complete\n"
          "  Ctrl-C leaves now, and the call may then return a short count or wait longer");
    }
    const Nanos pause = std::clamp<Nanos>(waited / 4, kFirstRepairCheck, kRoutineInterval);
    const Inbox::Mail mail = inbox_.wait_until(Clock::now() + pause);
    // One that came before the explanation was only impatience, or the same one sent twice.
    if (explained && mail.asks_to_end()) return;
  }
}

}  // namespace hpcsample::tracer
