#include "tracer/supervisor/witness.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <cerrno>
#include <cstring>

#include "fnbounds/base/error.hpp"
#include "tracer/proc/procfs.hpp"

namespace hpcsample::tracer {
namespace {

/// Under hpcsample's name, `pkill -f` would hit it too, and pass for a signal to the group.
void take_name(const char* name) {
  prctl(PR_SET_NAME, name);
  const std::size_t room = read_file(proc_path(getpid(), "cmdline")).value_or("").size();
  if (room > 0) std::strncpy(program_invocation_name, name, room - 1);
}

[[noreturn]] void testify(int reports) {
  take_name("signal-witness");
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (const int fd : list_descriptors(getpid())) {
    if (fd != reports) close(fd);
  }
  sigset_t signals;
  sigfillset(&signals);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  std::array<pollfd, 2> sources{{{signalfd(-1, &signals, 0), POLLIN}, {reports, 0}}};
  while (sources[1].revents == 0) {
    poll(sources.data(), sources.size(), -1);
    sigpending(&signals);
    for (int signal = 1; signal < NSIG; ++signal) {
      if (sigismember(&signals, signal) != 1) continue;
      // Told before it is taken, so that it is in one of the two places at every moment.
      const Witness::Testimony testimony{signal, Clock::now()};
      write_all(reports, {reinterpret_cast<const char*>(&testimony), sizeof testimony});
      sigset_t one;
      sigemptyset(&one);
      sigaddset(&one, signal);
      const timespec at_once{};
      sigtimedwait(&one, nullptr, &at_once);
    }
  }
  _exit(0);
}

}  // namespace

Witness::Witness() {
  Pipe pipe = make_pipe(O_NONBLOCK);
  pid_ = fork();
  if (pid_ < 0) {
    throw Error::from_errno("start a process", errno, "raise the limit on processes (ulimit -u)");
  }
  if (pid_ == 0) testify(pipe.writing.get());
  reports_ = std::move(pipe.reading);
}

Witness::~Witness() {
  if (pid_ == 0) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

bool Witness::has_pending(int signal) const {
  const auto status = read_status(pid_);
  return status && status->pending.has(signal);
}

std::vector<Witness::Testimony> Witness::hear() {
  std::vector<Testimony> all;
  for (Testimony one; read(reports_.get(), &one, sizeof one) == sizeof one;) all.push_back(one);
  return all;
}

}  // namespace hpcsample::tracer
