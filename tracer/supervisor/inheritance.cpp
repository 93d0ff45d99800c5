#include "tracer/supervisor/inheritance.hpp"

#include <fcntl.h>

#include "fnbounds/base/file.hpp"
#include "tracer/engine/alarm.hpp"
#include "tracer/proc/procfs.hpp"

namespace hpcsample::tracer {

Inheritance::Inheritance() {
  // Or one of our files could become somebody's standard stream. The exec closes these again.
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", O_RDWR | O_CLOEXEC);
  }
  for (const int fd : list_descriptors(getpid())) {
    if (fd > STDERR_FILENO && fcntl(fd, F_GETFD) == 0) descriptors_.push_back(fd);
  }

  pthread_sigmask(SIG_SETMASK, nullptr, &mask_);
  hold_signals();
  sigaction(Alarm::signal(), nullptr, &alarm_action_);
  struct sigaction action {};
  action.sa_handler = SIG_DFL;
  action.sa_flags = SA_NOCLDSTOP;  // Otherwise every sample would send us a SIGCHLD.
  sigaction(SIGCHLD, &action, &child_action_);

  getrlimit(RLIMIT_CORE, &core_);
  getrlimit(RLIMIT_NOFILE, &files_);
  const rlimit most{files_.rlim_max, files_.rlim_max};
  setrlimit(RLIMIT_NOFILE, &most);
}

sigset_t Inheritance::held_signals() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE}) sigdelset(&signals, fault);
  return signals;
}

void Inheritance::hold_signals() {
  const sigset_t signals = held_signals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

void Inheritance::let_through(int signal) {
  sigset_t one;
  sigemptyset(&one);
  sigaddset(&one, signal);
  pthread_sigmask(SIG_UNBLOCK, &one, nullptr);
  pthread_sigmask(SIG_BLOCK, &one, nullptr);
}

void Inheritance::restore_mask() const { pthread_sigmask(SIG_SETMASK, &mask_, nullptr); }

void Inheritance::restore() const {
  setrlimit(RLIMIT_NOFILE, &files_);
  setrlimit(RLIMIT_CORE, &core_);
  sigaction(SIGCHLD, &child_action_, nullptr);
  sigaction(Alarm::signal(), &alarm_action_, nullptr);
  restore_mask();
}

void Inheritance::release_descriptors() const {
  for (const int fd : descriptors_) close(fd);
  const UniqueFd nothing(open("/dev/null", O_RDWR | O_CLOEXEC));
  dup2(nothing.get(), STDIN_FILENO);
  dup2(nothing.get(), STDOUT_FILENO);
}

}  // namespace hpcsample::tracer
