#include "tracer/ptrace/stop.hpp"

#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>

namespace hpcsample::tracer {
namespace {

std::optional<Stop> peek_with(idtype_t which, pid_t tid, int options) {
  siginfo_t info{};
  // Ptrace stops are reported without being asked for.
  const int always = WEXITED | WNOWAIT | __WALL | __WNOTHREAD;
  const bool failed = waitid(which, static_cast<id_t>(tid), &info, always | options) != 0;
  if (failed && errno == ECHILD && (options & WNOHANG) == 0) pause();
  if (failed || info.si_pid == 0) return std::nullopt;
  return decode_stop(info);
}

}  // namespace

Stop decode_stop(const siginfo_t& info) {
  using Kind = Stop::Kind;
  const pid_t tid = info.si_pid;
  if (info.si_code == CLD_EXITED) return {tid, Kind::kExited, info.si_status};
  if (info.si_code == CLD_KILLED || info.si_code == CLD_DUMPED) {
    return {tid, Kind::kKilled, info.si_status};
  }
  const int signal = info.si_status & 0xff;
  switch (info.si_status >> 8) {
    case 0:
      return signal == (SIGTRAP | 0x80) ? Stop{tid, Kind::kSyscall}
                                        : Stop{tid, Kind::kSignal, signal};
    case PTRACE_EVENT_STOP:
      return signal == SIGTRAP ? Stop{tid, Kind::kPaused} : Stop{tid, Kind::kJobStopped, signal};
    case PTRACE_EVENT_EXEC:
      return {tid, Kind::kExec};
    case PTRACE_EVENT_EXIT:
      return {tid, Kind::kExiting};
    default:
      return {tid, Kind::kSpawned};
  }
}

std::optional<Stop> peek_any(Wait wait) {
  return peek_with(P_ALL, 0, wait == Wait::kPoll ? WNOHANG : 0);
}

std::optional<Stop> peek(pid_t tid) { return peek_with(P_PID, tid, WNOHANG); }

void consume_exec_stop(pid_t pid) {
  siginfo_t info{};
  waitid(P_PID, static_cast<id_t>(pid), &info, WSTOPPED | WNOHANG | __WALL | __WNOTHREAD);
}

void reap(pid_t tid) { waitpid(tid, nullptr, __WALL | WNOHANG); }

}  // namespace hpcsample::tracer
