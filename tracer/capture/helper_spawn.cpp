// How a HelperProcess begins and ends.

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>
#include <thread>

#include "tracer/capture/helper_process.hpp"
#include "tracer/proc/new_syscalls.hpp"

namespace hpcsample::tracer {
namespace {

constexpr int kExecErrorFd = 3;

/// Runs between fork and exec, in the copy of a program with threads: system calls only.
/// `streams` become descriptors 0 to 3.
[[noreturn]] void become_helper(char* const* arguments, pid_t parent, std::array<int, 4> streams) {
  setpgid(0, 0);  // The terminal's Ctrl-C and Ctrl-Z are for the program.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);

  // Any of them may be among 0 to 3 already, if hpcsample was started with closed streams.
  for (int& fd : streams) fd = fcntl(fd, F_DUPFD_CLOEXEC, kExecErrorFd + 1);
  for (int fd = 0; fd <= kExecErrorFd; ++fd) {
    dup3(streams[fd], fd, fd == kExecErrorFd ? O_CLOEXEC : 0);
  }
  if (syscall(kCloseRange, kExecErrorFd + 1, ~0U, 0) != 0) {
    for (int fd = kExecErrorFd + 1; fd < 4096; ++fd) close(fd);
  }

  struct sigaction by_default {};
  for (int number = 1; number < NSIG; ++number) sigaction(number, &by_default, nullptr);
  // Batch systems signal every process of a job, and the last profiles still need the helper.
  for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU}) {
    signal(number, SIG_IGN);
  }
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  execv(arguments[0], arguments);
  const int error = errno;
  [[maybe_unused]] const ssize_t written = write(kExecErrorFd, &error, sizeof error);
  _exit(127);
}

HelperFailure out_of_resources(int code) {
  return {errno_text(code), "check the limits on processes and open files (ulimit)"};
}

void check_resource(bool obtained) {
  if (!obtained) throw out_of_resources(errno);
}

/// Returns the end for writing.
UniqueFd pipe_to(UniqueFd& reading) {
  try {
    Pipe pipe = make_pipe(O_NONBLOCK);
    reading = std::move(pipe.reading);
    return std::move(pipe.writing);
  } catch (const Error& error) {
    throw out_of_resources(error.code());
  }
}

}  // namespace

void HelperProcess::spawn() {
  int ends[2];
  check_resource(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0);
  socket_.reset(ends[0]);
  const UniqueFd far_end(ends[1]);
  const UniqueFd complaints = pipe_to(complaints_);
  const UniqueFd exec_error = pipe_to(exec_error_);

  std::string option(fnbounds::kServeOption);
  char* const arguments[] = {settings_.path.data(), option.data(), nullptr};
  const pid_t parent = getpid();
  const pid_t child = fork();
  check_resource(child >= 0);
  if (child == 0) {
    become_helper(arguments, parent,
                  {far_end.get(), far_end.get(), complaints.get(), exec_error.get()});
  }
  pid_ = child;
}

std::optional<int> HelperProcess::reap(std::chrono::milliseconds patience) {
  const auto deadline = Clock::now() + patience;
  for (std::chrono::microseconds pause{50}; pid_ != 0; pause += pause / 4) {
    siginfo_t ended{};
    const bool is_ours = waitid(P_PID, pid_, &ended, WEXITED | WNOHANG | WNOWAIT) == 0;
    if (is_ours && ended.si_pid == 0) {
      if (Clock::now() >= deadline) break;
      std::this_thread::sleep_for(pause);
      continue;
    }
    // Until it is reaped, its number still names its group, where a wrapper's children are.
    if (is_ours) kill(-pid_, SIGKILL);
    int status = 0;
    if (waitpid(std::exchange(pid_, 0), &status, WNOHANG) > 0) return status;
  }
  return std::nullopt;
}

void HelperProcess::end() {
  if (pid_ == 0) return;
  kill(pid_, SIGKILL);
  // One that is stuck inside a file system cannot die yet, and is not worth our exit.
  reap(std::chrono::milliseconds(500));
  pid_ = 0;
}

HelperProcess::~HelperProcess() { end(); }

}  // namespace hpcsample::tracer
