#include "tracer/engine/alarm.hpp"

#include "fnbounds/base/error.hpp"
#include "tracer/proc/new_syscalls.hpp"

namespace hpcsample::tracer {
namespace {

/// It repeats, in case it goes off in the instant before the wait begins. Longer than a scheduler
/// tick, so that the repeat costs no reprogramming of the hardware timer.
constexpr std::chrono::milliseconds kAlarmRepeat{12};

void on_alarm(int /*signal*/, siginfo_t* info, void* /*context*/) {
  if (info->si_code == SI_TIMER) *static_cast<std::atomic<bool>*>(info->si_ptr) = true;
}

void mask_alarm(int how) {
  sigset_t alarm;
  sigemptyset(&alarm);
  sigaddset(&alarm, Alarm::signal());
  pthread_sigmask(how, &alarm, nullptr);
}

}  // namespace

Alarm::Alarm() {
  struct sigaction action {};
  action.sa_sigaction = on_alarm;
  action.sa_flags = SA_SIGINFO;
  sigaction(signal(), &action, nullptr);

  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = signal();
  event.sigev_value.sival_ptr = &rung_;
  event._sigev_un._tid = own_thread_id();
  if (timer_create(CLOCK_MONOTONIC, &event, &timer_) != 0) {
    throw Error::from_errno("create the sampling timer", errno,
                            "raise the limit on pending signals (ulimit -i)");
  }
  mask_alarm(SIG_UNBLOCK);
}

Alarm::~Alarm() {
  mask_alarm(SIG_BLOCK);
  timer_delete(timer_);
}

void Alarm::set(Clock::time_point time) {
  // Relative, so that it does not matter whether the kernel's clock agrees with ours.
  if (std::exchange(set_for_, time) != time) program(std::max(time - Clock::now(), Nanos(1)));
}

bool Alarm::take_ring() {
  if (!rung_.exchange(false)) return false;
  set_for_ = {};
  return true;
}

void Alarm::ring() { program(Nanos(1)); }

void Alarm::program(Nanos time) {
  const itimerspec setting{.it_interval = to_timespec(kAlarmRepeat), .it_value = to_timespec(time)};
  timer_settime(timer_, 0, &setting, nullptr);
}

}  // namespace hpcsample::tracer
