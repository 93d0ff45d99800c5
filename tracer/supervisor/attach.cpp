#include "tracer/supervisor/attach.hpp"

#include <algorithm>

#include "fnbounds/base/text.hpp"
#include "tracer/arguments/messages.hpp"
#include "tracer/proc/procfs.hpp"
#include "tracer/supervisor/profiler.hpp"

namespace hpcsample::tracer {
namespace {

bool is_alive(pid_t pid) {
  const auto status = read_status(pid);
  return status && (!status->is_dead() || list_threads(pid).size() > 1);
}

/// False if a signal ended the wait.
bool sit_out(Inbox& inbox, Nanos delay) {
  for (const Clock::time_point end = Clock::now() + delay; Clock::now() < end;) {
    const auto signals = inbox.wait_until(end);
    if (std::any_of(signals.begin(), signals.end(), asks_to_end)) return false;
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
    if (targets.empty()) return;
    if (now >= next) {
      next = profiler.attend(now);
      if (shows_status) inbox.show_status(profiler.status());
    }
    for (const siginfo_t& info : inbox.wait_until(std::min(next, end))) {
      if (asks_to_end(info)) return profiler.hurry(now);
      if (info.si_signo == SIGTSTP) {
        inbox.post_note("not stopping, since the program would hang with us; Ctrl-C detaches");
      }
    }
  }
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

Outcome attach_and_profile(const RunOptions& options) {
  const Inheritance inheritance;
  Inbox inbox;
  const std::string program(base_name(read_executable(options.attach.front())));
  Profiler profiler(options, program, inheritance, inbox);
  if (!sit_out(inbox, options.delay)) return {};
  profiler.start_clock();
  const std::vector<pid_t> targets = seize_all(profiler.pool(), options.attach, cli::say);
  if (std::all_of(targets.begin(), targets.end(),
                  [&](pid_t pid) { return profiler.pool().has_let_go(pid); })) {
    throw Error("profile " + printable(program), "it is left untraced",
                "hpcsample stacks can still show where it is");
  }
  watch(options, profiler, inbox, targets);
  profiler.finish();
  profiler.await_repairs(std::nullopt);
  return {};
}

}  // namespace hpcsample::tracer
