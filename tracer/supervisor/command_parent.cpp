#include "tracer/supervisor/command_parent.hpp"

#include <sys/prctl.h>

#include <cerrno>
#include <cstring>

#include "fnbounds/base/error.hpp"
#include "tracer/proc/procfs.hpp"
#include "tracer/supervisor/inheritance.hpp"

namespace hpcsample::tracer {
namespace {

/// Under hpcsample's name, `pkill -f` would hit it too, and pass for a signal to the group.
void take_name(const char* name) {
  prctl(PR_SET_NAME, name);
  const std::size_t room = read_file(proc_path(getpid(), "cmdline")).value_or("").size();
  if (room > 0) std::strncpy(program_invocation_name, name, room - 1);
}

void discard_pending_signals() {
  const sigset_t signals = Inheritance::held_signals();
  const timespec at_once{};
  while (sigtimedwait(&signals, nullptr, &at_once) > 0) continue;
}

void serve_as_parent(ParentChannels::Lower& channel, const std::function<pid_t()>& fork_command) {
  channel.send(ParentStarted{getpid()});
  // Orphans stay the sampler's descendants, which is what Yama lets it seize.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  hear_of_stopped_children();
  take_name("signal-witness");
  const pid_t command = fork_command();
  discard_pending_signals();  // The command may have been born too late for these.
  for (const int fd : list_descriptors(getpid())) {
    if (!channel.uses(fd)) close(fd);
  }

  const auto tell_of_command = [&] {
    reap_children([&](const ChildEvent& event) {
      if (event.pid == command) channel.send(event);
    });
  };
  EventLoop loop;
  const SignalQueue signals(loop, [&](const ReceivedSignal& signal) {
    signal.number == SIGCHLD ? tell_of_command() : channel.send(signal);
  });
  channel.listen(
      loop, [](std::monostate) {}, [] { _exit(0); });
  tell_of_command();
  loop.run();
}

}  // namespace

pid_t fork_command_parent(ParentChannels::Lower& channel,
                          const std::function<pid_t()>& fork_command) {
  const pid_t pid = fork();
  if (pid < 0) throw Error::from_errno("start a process", errno);
  if (pid > 0) return pid;
  try {
    serve_as_parent(channel, fork_command);
  } catch (const std::exception&) {
    _exit(1);  // The command, if there is one, falls to the stand-in.
  }
  _exit(0);
}

}  // namespace hpcsample::tracer
