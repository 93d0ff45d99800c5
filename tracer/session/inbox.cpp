#include "tracer/session/inbox.hpp"

#include <poll.h>
#include <sys/eventfd.h>

#include "fnbounds/base/error.hpp"
#include "tracer/cli/arguments/messages.hpp"
#include "tracer/session/inheritance.hpp"

namespace hpcsample::tracer {

Inbox::Inbox() : wakes_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  const sigset_t held = Inheritance::held_signals();
  signals_.reset(signalfd(-1, &held, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!signals_ || !wakes_) {
    throw Error::from_errno("wait for signals", errno, "raise the limit on open files (ulimit -n)");
  }
}

std::vector<signalfd_siginfo> Inbox::wait_until(Clock::time_point time) {
  std::array<pollfd, 2> sources{{{signals_.get(), POLLIN}, {wakes_.get(), POLLIN}}};
  const timespec timeout = to_timespec(std::max(time - Clock::now(), Nanos::zero()));
  ppoll(sources.data(), sources.size(), &timeout, nullptr);
  if (sources[1].revents != 0) {
    eventfd_t count = 0;
    eventfd_read(wakes_.get(), &count);
    tell_notes();
  }
  std::vector<signalfd_siginfo> signals;
  for (signalfd_siginfo info{}; read(signals_.get(), &info, sizeof info) == sizeof info;) {
    signals.push_back(info);
  }
  return signals;
}

void Inbox::tell_notes() {
  std::vector<std::string> notes;
  {
    const std::lock_guard lock(mutex_);
    notes.swap(notes_);
  }
  if (!notes.empty()) show_status("");
  for (const std::string& note : notes) cli::say(note);
}

void Inbox::show_status(const std::string& line) {
  if (std::exchange(status_shown_, !line.empty()) || !line.empty()) {
    write_all(STDERR_FILENO, "\r" + line + "\x1b[K");
  }
}

void Inbox::post_note(const std::string& note) {
  {
    const std::lock_guard lock(mutex_);
    notes_.push_back(note);
  }
  wake();
}

void Inbox::wake() { eventfd_write(wakes_.get(), 1); }

}  // namespace hpcsample::tracer
