#include "tracer/supervisor/attach.hpp"

#include <sys/prctl.h>

#include <algorithm>

#include "fnbounds/base/text.hpp"
#include "tracer/arguments/messages.hpp"
#include "tracer/proc/procfs.hpp"
#include "tracer/supervisor/profiler.hpp"
#include "tracer/supervisor/sampler_process.hpp"
#include "tracer/supervisor/signal_queue.hpp"

namespace hpcsample::tracer {
namespace {

bool is_alive(pid_t pid) {
  const auto status = read_status(pid);
  return status && (!status->is_dead() || list_threads(pid).size() > 1);
}

/// False if a signal ended the wait.
bool sit_out(Inbox& inbox, Nanos delay) {
  for (const Clock::time_point end = Clock::now() + delay; Clock::now() < end;) {
    if (inbox.wait_until(end).asks_to_end()) return false;
  }
  return true;
}

void watch(const RunOptions& options, Profiler& profiler, Inbox& inbox,
           std::vector<pid_t> targets) {
  const Clock::time_point end =
      options.duration ? Clock::now() + *options.duration : Clock::time_point::max();
  const bool shows_status = !options.quiet && isatty(STDERR_FILENO) != 0;
  Clock::time_point next;
  for (Clock::time_point now = Clock::now(); now < end; now = Clock::now()) {
    while (!targets.empty() && !is_alive(targets.back())) targets.pop_back();
    if (targets.empty()) return profiler.note_survivors();
    if (now >= next) {
      next = profiler.attend(now);
      if (shows_status) inbox.show_status(profiler.status());
    }
    const Inbox::Mail mail = inbox.wait_until(std::min(next, end));
    if (mail.asks_to_end()) return profiler.hurry(now);
    if (std::count(mail.signals.begin(), mail.signals.end(), SIGTSTP) > 0) {
      inbox.post_note("not stopping, since the program would hang with us; Ctrl-C detaches");
    }
  }
}

/// The sampler's part.
void sample_attached(const RunOptions& options, const SessionExtras& extras,
                     const Inheritance& inheritance, const std::function<void()>& on_written) {
  const std::string program(base_name(read_executable(options.attach.front())));
  Inbox inbox;
  if (extras.ends_with_input) inbox.watch_input();
  Profiler profiler(options, program, inheritance, inbox);
  inbox.watch_signals();
  if (!sit_out(inbox, options.delay)) return;
  profiler.start_clock();
  const std::vector<pid_t> targets = seize_all(profiler.pool(), options.attach, cli::say);
  if (std::all_of(targets.begin(), targets.end(),
                  [&](pid_t pid) { return profiler.pool().has_let_go(pid); })) {
    throw Error("profile " + printable(program), "it is left untraced",
                "hpcsample stacks can still show where it is");
  }
  run_or_terminate([&] {
    watch(options, profiler, inbox, targets);
    profiler.finish();
    on_written();
    profiler.await_repairs(std::nullopt);
  });
}

/// The first process's part: passes on the signals that end an attach, and tells how it went.
Outcome supervise_attached(ForkedSampler forked) {
  EventLoop loop;
  SamplerProcess::End end;
  SamplerProcess sampler(
      loop, std::move(forked), [](const SamplerReport&) {},
      [&](const SamplerProcess::End& how) {
        end = how;
        loop.stop();
      });
  const SignalQueue signals(loop, [&](const ReceivedSignal& signal) {
    if (signal.number == SIGCHLD) {
      return reap_children([&](const ChildEvent& event) { sampler.on_child_event(event); });
    }
    // The terminal's signals have reached the sampler too.
    const bool concerns_sampler = asks_to_end(signal.number) || signal.number == SIGTSTP;
    if (concerns_sampler && signal.code != SI_KERNEL && sampler.pid() != 0) {
      kill(sampler.pid(), signal.number);
    }
    if (asks_to_end(signal.number)) sampler.lose_patience();
  });
  loop.run();
  sampler.reap_helpers(0);
  if (end.failure.empty()) return {end.refused ? kOwnFailure : 0};
  // These kill it only while it waits for the helper to start.
  if (asks_to_end(end.outcome.signal)) return end.outcome;
  if (isatty(STDERR_FILENO) != 0) write_all(STDERR_FILENO, "\r\x1b[K");  // Its status line.
  cli::say("the sampler " + end.failure +
           (end.finished ? " after it had written the profile"
                         : "; the program runs on, and the profile ends at its last checkpoint"));
  return {kOwnFailure};
}

/// As after `./app & exec hpcsample --attach $!`.
bool is_own_descendant_or_self(pid_t pid) {
  for (auto status = read_status(pid); status; status = read_status(status->parent)) {
    if (status->process == getpid()) return true;
  }
  return false;
}

}  // namespace

std::vector<pid_t> seize_all(TracingPool& pool, const std::vector<pid_t>& ids,
                             const Notify& notify) {
  std::vector<pid_t> seized;
  std::vector<Error> refusals;
  for (const pid_t id : ids) {
    const auto status = read_status(id);
    const pid_t pid = status ? status->process : id;
    try {
      pool.seize_tree(pid);
      seized.push_back(pid);
    } catch (const Error& refusal) {
      refusals.push_back(refusal);
    }
  }
  const bool none = seized.empty() && !refusals.empty();
  for (std::size_t index = none ? 1 : 0; index < refusals.size(); ++index) {
    notify(refusals[index].what());
  }
  if (none) throw Error(refusals.front());
  return seized;
}

Outcome attach_and_profile(const RunOptions& options, const SessionExtras& extras) {
  const Inheritance inheritance;
  const auto sample = [&](const RunOptions& chosen, const std::function<void()>& on_written) {
    sample_attached(chosen, extras, inheritance, on_written);
    if (extras.epilogue) extras.epilogue({});
  };
  // Yama lets this process trace its descendants, but would not let a child of it.
  if (std::any_of(options.attach.begin(), options.attach.end(), is_own_descendant_or_self)) {
    sample(options, [] {});
    return {};
  }
  // We are among the descendants of the shell that started us.
  RunOptions without_us = options;
  without_us.place = [&options, first = getpid()](const ProcessFacts& process) {
    if (process.pid == first) return ProcessPlacement{.traced = false};
    return options.place ? options.place(process) : ProcessPlacement{options.rank};
  };
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  return supervise_attached(fork_sampler([&](SamplerChannels::Lower& channel) {
    sample(without_us, [&] { channel.send(report::Finished{}); });
  }));
}

}  // namespace hpcsample::tracer
