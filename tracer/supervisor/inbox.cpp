#include "tracer/supervisor/inbox.hpp"

#include "fnbounds/base/file.hpp"
#include "tracer/arguments/messages.hpp"
#include "tracer/engine/alarm.hpp"
#include "tracer/supervisor/inheritance.hpp"

namespace hpcsample::tracer {

bool asks_to_end(const siginfo_t& info) {
  const int signal = info.si_signo;
  if (signal == SIGHUP) {
    struct sigaction action {};
    sigaction(SIGHUP, nullptr, &action);
    return action.sa_handler != SIG_IGN;  // As under nohup.
  }
  return signal == SIGINT || signal == SIGTERM || signal == SIGQUIT || signal == SIGXCPU;
}

std::vector<siginfo_t> Inbox::wait_until(Clock::time_point time) {
  sigset_t awaited = Inheritance::held_signals();
  sigdelset(&awaited, Alarm::signal());
  timespec timeout = to_timespec(std::max(time - Clock::now(), Nanos::zero()));
  std::vector<siginfo_t> signals;
  for (siginfo_t info{}; sigtimedwait(&awaited, &info, &timeout) > 0; timeout = {}) {
    signals.push_back(info);
  }
  tell_notes();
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

void Inbox::wake() { pthread_kill(main_thread_, SIGCHLD); }

}  // namespace hpcsample::tracer
