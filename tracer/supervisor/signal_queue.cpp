#include "tracer/supervisor/signal_queue.hpp"

#include <sys/signalfd.h>

#include "fnbounds/base/error.hpp"
#include "tracer/supervisor/inheritance.hpp"

namespace hpcsample::tracer {
namespace {

UniqueFd open_signalfd() {
  const sigset_t signals = Inheritance::held_signals();
  UniqueFd file(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!file) throw Error::from_errno("wait for signals", errno, "check the limits (ulimit -a)");
  return file;
}

}  // namespace

bool asks_to_end(int signal) {
  if (signal == SIGHUP) {
    struct sigaction action {};
    sigaction(SIGHUP, nullptr, &action);
    return action.sa_handler != SIG_IGN;  // As under nohup.
  }
  return signal == SIGINT || signal == SIGTERM || signal == SIGQUIT || signal == SIGXCPU;
}

SignalQueue::SignalQueue(EventLoop& loop, std::function<void(const ReceivedSignal&)> handler)
    : handler_(std::move(handler)), file_(open_signalfd()), watch_(loop, file_.get()) {
  await_more();
}

void SignalQueue::await_more() {
  watch_.when_readable([this] {
    drain();
    await_more();
  });
}

void SignalQueue::drain() {
  for (signalfd_siginfo info{}; read(file_.get(), &info, sizeof info) == sizeof info;) {
    const ReceivedSignal signal{static_cast<int>(info.ssi_signo), info.ssi_code,
                                info.ssi_code <= 0 ? static_cast<pid_t>(info.ssi_pid) : 0,
                                info.ssi_ptr, Clock::now()};
    const bool own_limit = signal.number == SIGXCPU && signal.code == SI_KERNEL;
    if (!own_limit && signal.sender != getpid()) handler_(signal);
  }
}

}  // namespace hpcsample::tracer
