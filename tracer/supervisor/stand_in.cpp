#include "tracer/supervisor/stand_in.hpp"

#include <sys/wait.h>

#include <bitset>

#include "fnbounds/base/error.hpp"
#include "tracer/supervisor/hold_watch.hpp"
#include "tracer/supervisor/notices.hpp"
#include "tracer/supervisor/sampler_process.hpp"
#include "tracer/supervisor/signal_relay.hpp"

namespace hpcsample::tracer {
namespace {

/// For the sampler to write, and then for the command to end by SIGTERM.
constexpr std::chrono::seconds kTimeToAbort{2};
/// For a sampler that is no longer wanted to remove its empty directory.
constexpr std::chrono::milliseconds kTimeToWithdraw{300};
/// A signal that reaches the sampler and, within this, not the stand-in was meant for the sampler.
constexpr std::chrono::milliseconds kTimeToShareSignal{200};

bool is_ignored_by_default(int signal) {
  return signal == SIGWINCH || signal == SIGURG || signal == SIGCONT;
}

class StandIn {
 public:
  StandIn(const RunOptions& options, const Inheritance& inheritance, ForkedSampler sampler,
          ParentChannels::Upper parent, CommandChannels::Upper command)
      : options_(options),
        inheritance_(inheritance),
        sampler_(
            loop_, std::move(sampler), [this](const auto& report) { hear_sampler(report); },
            [this](const auto& end) { on_sampler_end(end); }),
        parent_channel_(std::move(parent)),
        command_channel_(std::move(command)) {
    parent_channel_.listen(loop_, [this](const auto& report) { hear_parent(report); });
    command_channel_.listen(
        loop_, [this](const auto& report) { hear_command(report); }, [this] { advance(); });
  }

  std::optional<Outcome> run() {
    loop_.run();
    const bool had_parent = !parent_channel_.has_ended();
    parent_channel_.close_output();
    // Without it, the command's orphans cannot be told from the sampler's.
    if (had_parent) sampler_.reap_helpers(parent_);
    if (parent_ != 0) {
      kill(parent_, SIGKILL);
      waitpid(parent_, nullptr, 0);
    }
    reap_children([](const ChildEvent&) {});
    if (own_outcome_) return own_outcome_;
    if (exec_error_ != 0) return Outcome{explain_exec_failure(options_.command[0], exec_error_)};
    return outcome_;
  }

 private:
  enum class Stage : std::uint8_t { kPreparing, kDelayed, kRunning, kAborting, kTerminated };

  void on_signal(SignalRelay::Receiver receiver, const ReceivedSignal& signal) {
    if (signal.number == SIGCHLD) {
      return reap_children([this](const ChildEvent& event) { on_child_event(event); });
    }
    received_.set(signal.number);
    if (receiver == SignalRelay::Receiver::kStandIn && asks_to_end(signal.number)) {
      sampler_.send(order::Hurry{});
      asked_to_end_ = true;
      if (outcome_) sampler_.lose_patience();
    }
    relay_.receive(receiver, signal);
    if (!is_ignored_by_default(signal.number) && !is_terminal_stop(signal.number)) watch_holds();
  }

  void watch_holds() {
    if (command_ != 0 && !outcome_ && sampler_.pid() != 0) holds_.start(command_, sampler_.pid());
  }

  void on_child_event(const ChildEvent& event) {
    // A child may have told who it is just before it fell to us.
    command_channel_.drain();
    parent_channel_.drain();
    sampler_.on_child_event(event);
    if (event.pid == command_) on_command_event(event);
    if (event.pid != parent_) return;
    if (event.kind == ChildEvent::Kind::kStopped) kill(parent_, SIGCONT);
    if (event.kind == ChildEvent::Kind::kEnded) relay_.set_parent(parent_ = 0);
  }

  void hear_parent(const ParentReport& report) {
    if (const auto* started = std::get_if<ParentStarted>(&report)) {
      relay_.set_parent(parent_ = started->pid);
    } else if (const auto* signal = std::get_if<ReceivedSignal>(&report)) {
      on_signal(SignalRelay::Receiver::kParent, *signal);
    } else {
      command_channel_.drain();
      on_command_event(std::get<ChildEvent>(report));
    }
  }

  void hear_command(const CommandReport& report) {
    if (const auto* failure = std::get_if<ExecFailed>(&report)) {
      exec_error_ = failure->error;
      return;
    }
    command_ = std::get<CommandWaiting>(report).pid;
    relay_.set_command(command_);
    sampler_.send(order::Prepare{command_});
    advance();
  }

  void hear_sampler(const SamplerReport& report) {
    if (std::holds_alternative<report::Ready>(report)) {
      start_command();
    } else if (std::holds_alternative<report::Finished>(report)) {
      if (stage_ == Stage::kAborting) terminate_command();
    } else if (const auto* signalled = std::get_if<report::Signalled>(&report)) {
      stray_signal_.at(Clock::now() + kTimeToShareSignal,
                       [this, signal = signalled->signal] { on_signal_for_sampler(signal); });
    }
  }

  void on_signal_for_sampler(int signal) {
    signals_.drain();
    if (received_.test(signal) || sampler_.pid() == 0 || outcome_) return;
    if (signal == SIGABRT) return sampler_.kill("was killed by SIGABRT");
    notices_.say("the sampler got " + signal_name(signal) +
                 " and ends the profile; the command runs on");
    sampler_.send(order::Finish{});
  }

  void on_command_event(const ChildEvent& event) {
    if (outcome_) return;
    if (event.kind != ChildEvent::Kind::kEnded) return relay_.on_job_stop(event.outcome.signal);
    outcome_ = event.outcome;
    relay_.set_command(0);
    holds_.stop();
    for (Timer* timer : {&delay_, &duration_, &abort_}) timer->cancel();
    if (stage_ == Stage::kDelayed && exec_error_ == 0) {
      notices_.say("nothing was measured: the command ended before --delay was over");
    }
    sampler_.send(order::CommandEnded{event.outcome});
    if (asked_to_end_) sampler_.lose_patience();
    if (stage_ == Stage::kPreparing) {
      abort_.at(Clock::now() + kTimeToWithdraw, [this] { sampler_.kill("was not needed"); });
    }
    advance();
  }

  void on_sampler_end(const SamplerProcess::End& end) {
    holds_.stop();
    if (end.refused && stage_ == Stage::kPreparing) {
      if (!outcome_) own_outcome_ = {kOwnFailure};
      command_channel_.close_output();
    } else if (!end.failure.empty() && !(outcome_ && stage_ == Stage::kPreparing)) {
      notices_.say("the sampler " + end.failure + consequence(end));
      // Or the tests would pass whatever a sanitizer finds.
      const int code = end.outcome.exit_code;
      if (HPCSAMPLE_SANITIZED && code != 0 && code != kOwnFailure) own_outcome_ = end.outcome;
    }
    refused_ = end.refused;
    if (stage_ == Stage::kAborting) terminate_command();
    advance();
  }

  [[nodiscard]] std::string consequence(const SamplerProcess::End& end) const {
    if (end.finished) return " after it had written the profile";
    if (stage_ == Stage::kPreparing || stage_ == Stage::kDelayed) {
      return "; the command runs without being profiled";
    }
    return std::string(outcome_ ? ";" : "; the command runs on, and") +
           " the profile ends at its last checkpoint";
  }

  /// What follows once the sampler is gone.
  void advance() {
    if (sampler_.pid() != 0) return;
    if (outcome_ || (command_ == 0 && command_channel_.has_ended())) return loop_.stop();
    if (command_ != 0 && !refused_) start_command();
  }

  void start_command() {
    if (stage_ != Stage::kPreparing || outcome_) return;
    command_channel_.send({});
    inheritance_.release_descriptors();
    const Clock::time_point now = Clock::now();
    stage_ = options_.delay > Nanos::zero() ? Stage::kDelayed : Stage::kRunning;
    if (stage_ == Stage::kDelayed) {
      delay_.at(now + options_.delay, [this] {
        stage_ = Stage::kRunning;
        sampler_.send(order::SeizeRunning{});
      });
    }
    if (options_.duration) {
      duration_.at(now + options_.delay + *options_.duration,
                   [this] { sampler_.send(order::Finish{}); });
    }
    if (options_.abort_timeout) abort_.at(now + *options_.abort_timeout, [this] { abort_run(); });
  }

  void abort_run() {
    notices_.say("HPCRUN_ABORT_TIMEOUT is over: ending the command");
    stage_ = Stage::kAborting;
    asked_to_end_ = true;
    delay_.cancel();
    sampler_.send(order::Finish{});
    const Nanos patience = sampler_.pid() != 0 ? Nanos(kTimeToAbort) : Nanos::zero();
    abort_.at(Clock::now() + patience, [this] { terminate_command(); });
  }

  void terminate_command() {
    stage_ = Stage::kTerminated;
    if (outcome_) return;
    kill(command_, SIGTERM);
    watch_holds();
    abort_.at(Clock::now() + kTimeToAbort, [this] { kill(command_, SIGKILL); });
  }

  const RunOptions& options_;
  const Inheritance& inheritance_;
  EventLoop loop_;
  Notices notices_{loop_};
  SamplerProcess sampler_;
  ParentChannels::Upper parent_channel_;
  CommandChannels::Upper command_channel_;
  SignalQueue signals_{
      loop_, [this](const auto& signal) { on_signal(SignalRelay::Receiver::kStandIn, signal); }};
  SignalRelay relay_{loop_, [this] {
                       signals_.drain();
                       parent_channel_.drain();
                     }};
  HoldWatch holds_{loop_, [this] { return relay_.is_job_stopped(); },
                   [this] { sampler_.kill("was ended, since it kept the command from a signal"); }};
  Timer delay_{loop_};
  Timer duration_{loop_};
  Timer abort_{loop_};
  Timer stray_signal_{loop_};

  Stage stage_ = Stage::kPreparing;
  pid_t parent_ = 0;
  pid_t command_ = 0;
  int exec_error_ = 0;
  std::optional<Outcome> outcome_;      // The command's.
  std::optional<Outcome> own_outcome_;  // Takes its place.
  std::bitset<NSIG> received_;
  bool asked_to_end_ = false;
  bool refused_ = false;
};

}  // namespace

std::optional<Outcome> stand_in_for_command(const RunOptions& options,
                                            const Inheritance& inheritance, ForkedSampler sampler,
                                            ParentChannels::Upper parent,
                                            CommandChannels::Upper command) {
  return StandIn(options, inheritance, std::move(sampler), std::move(parent), std::move(command))
      .run();
}

}  // namespace hpcsample::tracer
