#include "tracer/supervisor/children.hpp"

#include <sys/wait.h>

#include <csignal>

namespace hpcsample::tracer {
namespace {

/// Of process 0 if there is none.
ChildEvent poll_child(idtype_t which, pid_t pid, int options) {
  using Kind = ChildEvent::Kind;
  siginfo_t info{};
  waitid(which, static_cast<id_t>(pid), &info, options | WNOHANG | __WALL);
  switch (info.si_code) {
    case CLD_EXITED:
      return {info.si_pid, Kind::kEnded, {.exit_code = info.si_status}};
    case CLD_KILLED:
    case CLD_DUMPED:
      return {info.si_pid, Kind::kEnded, {.signal = info.si_status}};
    case CLD_CONTINUED:
      return {info.si_pid, Kind::kContinued};
    default:
      return {info.si_pid, Kind::kStopped, {.signal = info.si_status}};
  }
}

}  // namespace

void hear_of_stopped_children() { std::signal(SIGCHLD, SIG_DFL); }

void reap_children(const std::function<void(const ChildEvent&)>& handler) {
  constexpr int kJobControl = WSTOPPED | WCONTINUED;
  for (ChildEvent event;
       (event = poll_child(P_ALL, 0, WEXITED | kJobControl | WNOWAIT)).pid != 0;) {
    if (event.kind == ChildEvent::Kind::kEnded) {
      handler(event);
      poll_child(P_PID, event.pid, WEXITED);
    } else if (const ChildEvent latest = poll_child(P_PID, event.pid, kJobControl);
               latest.pid != 0) {
      handler(latest);
    }
  }
}

}  // namespace hpcsample::tracer
