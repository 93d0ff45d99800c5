#include "tracer/supervisor/launch.hpp"

#include <sys/prctl.h>

#include "fnbounds/base/text.hpp"
#include "tracer/arguments/messages.hpp"
#include "tracer/proc/procfs.hpp"
#include "tracer/supervisor/profiler.hpp"
#include "tracer/supervisor/stand_in.hpp"

namespace hpcsample::tracer {
namespace {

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

/// The sampler's main thread, which does as the stand-in says.
class CommandSampler {
 public:
  CommandSampler(const RunOptions& options, const Inheritance& inheritance,
                 SamplerChannels::Lower& stand_in, pid_t parent)
      : options_(options),
        inheritance_(inheritance),
        stand_in_(stand_in),
        parent_(parent),
        inbox_(stand_in),
        profiler_(options, std::string(base_name(options.command.front())), inheritance, inbox_) {}

  /// Throws Error if the command cannot be seized.
  Outcome run() {
    while (command_ == 0 && !outcome_) obey_until(Clock::time_point::max());
    run_or_terminate([this] {
      while (!outcome_) obey_until(profiler_.attend(Clock::now()));
      profiler_.note_survivors();
      finish();
      profiler_.await_repairs(kPatienceWithSurvivors);
    });
    return outcome_.value_or(Outcome{});
  }

 private:
  void obey_until(Clock::time_point time) {
    for (const Order& order : inbox_.wait_until(time).orders) {
      std::visit([this](const auto& one) { obey(one); }, order);
    }
  }

  void obey(const order::Prepare& order) {
    if (options_.delay == Nanos::zero()) profiler_.pool().seize_command(order.command);
    command_ = order.command;
    profiler_.start_clock();
    stand_in_.send(report::Ready{});
    inheritance_.release_descriptors();
  }

  void obey(order::SeizeRunning /*order*/) {
    if (profiler_.finished()) return;
    profiler_.start_clock();
    std::vector<pid_t> tops = list_children(parent_, parent_);
    if (tops.empty()) tops.push_back(command_);  // Somebody has killed its parent.
    for (const pid_t top : tops) {
      try {
        profiler_.pool().seize_tree(top);
      } catch (const Error& error) {
        const auto status = read_status(top);
        if (status && !status->is_dead()) cli::say(error.what());
      }
    }
  }

  void obey(order::Hurry /*order*/) { profiler_.hurry(Clock::now()); }
  void obey(order::Finish /*order*/) { finish(); }
  void obey(const order::CommandEnded& order) { outcome_ = order.outcome; }

  void finish() {
    profiler_.finish();
    stand_in_.send(report::Finished{});
  }

  const RunOptions& options_;
  const Inheritance& inheritance_;
  SamplerChannels::Lower& stand_in_;
  const pid_t parent_;
  Inbox inbox_;
  Profiler profiler_;
  pid_t command_ = 0;
  std::optional<Outcome> outcome_;
};

/// Nothing if the command is still to be started.
std::optional<Outcome> launch_under_sampler(const RunOptions& options, const SessionExtras& extras,
                                            const Inheritance& inheritance) {
  ParentChannels parent = ParentChannels::make();
  CommandChannels command = CommandChannels::make();
  const auto sample = [&](SamplerChannels::Lower& stand_in) {
    parent.upper.close();
    command.upper.close();
    const pid_t parent_pid = fork_command_parent(
        parent.lower, [&] { return fork_command(options.command, inheritance, command.lower); });
    parent.lower.close();
    command.lower.close();
    const Outcome outcome = CommandSampler(options, inheritance, stand_in, parent_pid).run();
    if (extras.epilogue) extras.epilogue(outcome);
  };
  std::optional<ForkedSampler> sampler;
  try {
    sampler.emplace(fork_sampler(sample));
  } catch (const Error& error) {
    cli::say(std::string(error.what()) + "; the command runs without being profiled");
    return std::nullopt;
  }
  parent.lower.close();
  command.lower.close();
  return stand_in_for_command(options, inheritance, std::move(*sampler), std::move(parent.upper),
                              std::move(command.upper));
}

}  // namespace

Outcome launch_and_profile(const RunOptions& options, const SessionExtras& extras) {
  run_untraced_if_need_be(options);
  const Inheritance inheritance;
  // Whichever of our processes dies, its children fall to this one.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  if (const auto outcome = launch_under_sampler(options, extras, inheritance)) return *outcome;
  prctl(PR_SET_CHILD_SUBREAPER, 0);
  inheritance.restore();
  exec_untraced(options.command);
}

}  // namespace hpcsample::tracer
