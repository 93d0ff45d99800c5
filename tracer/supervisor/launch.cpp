#include "tracer/supervisor/launch.hpp"

#include <sys/prctl.h>

#include "fnbounds/base/text.hpp"
#include "tracer/arguments/messages.hpp"
#include "tracer/proc/procfs.hpp"
#include "tracer/supervisor/launched_command.hpp"
#include "tracer/supervisor/profiler.hpp"
#include "tracer/supervisor/signal_relay.hpp"

namespace hpcsample::tracer {
namespace {

constexpr std::chrono::milliseconds kReapRetry{3};
constexpr std::chrono::seconds kTimeToAbort{2};
/// The command has ended and its caller is waiting; only its survivors can still need us.
constexpr std::chrono::seconds kPatienceWithSurvivors{10};

/// A program that tracing would harm has to be recognised before its exec.
void run_untraced_if_need_be(const RunOptions& options) {
  const std::optional<std::string> path = find_program(options.command.front());
  if (!path) exec_untraced(options.command);
  const Verdict verdict = Screening(options.skip).judge(*path, *path, read_environment(getpid()));
  if (verdict.traceable()) return;
  if (!verdict.message().empty()) cli::say(verdict.message());
  exec_untraced(options.command);
}

/// The main thread's part while the command runs.
class Supervisor {
 public:
  explicit Supervisor(const RunOptions& options)
      : options_(options),
        profiler_(options, std::string(base_name(options.command.front())), inheritance_, inbox_,
                  [this](pid_t process, const Stop& stop) { on_traced_stop(process, stop); }),
        command_(options.command, inheritance_),
        relay_(witness_, command_.pid(), [this] { return is_stopped(); }) {
    command_pid_ = command_.pid();
  }

  Outcome run() {
    if (!delayed_) profiler_.pool().seize_command(command_.pid());
    command_.start();
    inheritance_.release_descriptors();
    profiler_.start_clock();
    started_ = Clock::now();
    for (Clock::time_point next = started_; !outcome();) next = attend(inbox_.wait_until(next));
    if (const auto failure = command_.failure_to_start()) return *failure;
    if (delayed_) cli::say("nothing was measured: the command ended before --delay was over");
    profiler_.finish();
    profiler_.await_repairs(kPatienceWithSurvivors);
    reap_children();
    return *outcome();
  }

 private:
  Clock::time_point attend(const std::vector<siginfo_t>& signals) {
    const Clock::time_point now = Clock::now();
    for (const siginfo_t& info : signals) {
      if (asks_to_end(info)) profiler_.hurry(now);
      relay_.receive(info, now);
    }
    const bool all_reaped = reap_children();
    if (outcome()) return now;
    if (const int signal = own_stop_.exchange(0); signal != 0 && isatty(STDERR_FILENO) != 0) {
      relay_.expect_stop(signal, now);
    }
    Clock::time_point next = all_reaped ? profiler_.attend(now) : now + kReapRetry;
    next = std::min(next, relay_.attend(now).value_or(next));
    return std::min(next, keep_schedule(now).value_or(next));
  }

  /// --delay, --duration and the abort timeout. Returns when the next is due.
  std::optional<Clock::time_point> keep_schedule(Clock::time_point now) {
    std::optional<Clock::time_point> next;
    const auto has_passed = [&](Nanos time) {
      if (now < started_ + time) next = std::min(next.value_or(started_ + time), started_ + time);
      return now >= started_ + time;
    };
    if (delayed_ && has_passed(options_.delay)) attach_late();
    if (options_.duration && has_passed(options_.delay + *options_.duration)) profiler_.finish();
    if (options_.abort_timeout && has_passed(*options_.abort_timeout)) {
      if (!std::exchange(aborted_, true)) {
        cli::say("HPCRUN_ABORT_TIMEOUT is over: ending the command");
        delayed_ = false;
        profiler_.finish();
        kill(command_.pid(), SIGTERM);
      } else if (has_passed(*options_.abort_timeout + kTimeToAbort)) {
        kill(command_.pid(), SIGKILL);
      }
    }
    return next;
  }

  void attach_late() {
    delayed_ = false;
    profiler_.start_clock();
    for (const pid_t child : list_children(getpid(), getpid())) {
      if (child == witness_.pid()) continue;
      try {
        profiler_.pool().seize_tree(child);
      } catch (const Error& error) {
        const auto status = read_status(child);
        if (status && !status->is_dead()) cli::say(error.what());
      }
    }
  }

  /// Reaps the children that no lane will. False if one of a lane's hides any others for now.
  bool reap_children() {
    while (const std::optional<Stop> stop = peek_any(Wait::kPoll)) {
      if (!stop->is_death() || profiler_.pool().traces(stop->tid)) return false;
      if (stop->tid == command_.pid()) note_end(*stop);
      if (stop->tid == witness_.pid()) witness_.forget();
      reap(stop->tid);
    }
    return true;
  }

  /// Called by the pool.
  void on_traced_stop(pid_t process, const Stop& stop) {
    if (process != command_pid_ || stop.kind == Stop::Kind::kSignal) return;
    if (stop.is_death()) {
      if (stop.tid == process) note_end(stop);
    } else if (stop.kind == Stop::Kind::kJobStopped) {
      if (!job_stopped_.exchange(true)) own_stop_ = stop.value;
      inbox_.wake();
    } else if (stop.kind == Stop::Kind::kPaused) {
      job_stopped_ = false;
    }
  }

  void note_end(const Stop& stop) {
    const std::lock_guard lock(mutex_);
    outcome_ = stop.kind == Stop::Kind::kExited ? Outcome{stop.value} : Outcome{0, stop.value};
    inbox_.wake();
  }

  std::optional<Outcome> outcome() {
    const std::lock_guard lock(mutex_);
    return outcome_;
  }

  bool is_stopped() {
    const auto status = read_status(command_.pid());
    return status && (status->state == 'T' || (status->tracer != 0 && job_stopped_));
  }

  const RunOptions& options_;
  std::mutex mutex_;
  std::optional<Outcome> outcome_;
  std::atomic<pid_t> command_pid_ = 0;
  std::atomic<bool> job_stopped_ = false;
  std::atomic<int> own_stop_ = 0;
  Inheritance inheritance_;
  Witness witness_;
  Inbox inbox_;
  Profiler profiler_;
  LaunchedCommand command_;
  SignalRelay relay_;
  Clock::time_point started_;
  bool delayed_ = options_.delay > Nanos::zero();
  bool aborted_ = false;
};

}  // namespace

Outcome launch_and_profile(const RunOptions& options) {
  run_untraced_if_need_be(options);
  // Orphans stay our descendants, which is what Yama lets us seize.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  return Supervisor(options).run();
}

}  // namespace hpcsample::tracer
