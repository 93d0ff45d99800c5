#include "tracer/supervisor/signal_relay.hpp"

#include <algorithm>

#include "tracer/proc/procfs.hpp"
#include "tracer/supervisor/inheritance.hpp"

namespace hpcsample::tracer {
namespace {

/// A batch system that signals a job's processes one by one gets round to all within this.
constexpr std::chrono::milliseconds kGrace{40};
/// A program may tidy its screen before it stops, or ignore the request.
constexpr std::chrono::seconds kPatienceWithStop{5};
constexpr std::chrono::milliseconds kStopCheckInterval{10};

bool is_terminal_stop(int signal) {
  return signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
}

}  // namespace

void SignalRelay::receive(const siginfo_t& info, Clock::time_point now) {
  const int signal = info.si_signo;
  const pid_t sender = info.si_code <= 0 ? info.si_pid : 0;
  if (signal == SIGCHLD || sender == getpid()) return;
  if (signal == SIGCONT) stop_signal_ = 0;
  expect_stop(signal, now);
  // What the command sends to its parent is not meant for itself.
  if (sender != command_) arrivals_.push_back({info, now, attended_});
}

void SignalRelay::expect_stop(int signal, Clock::time_point now) {
  if (!is_terminal_stop(signal)) return;
  stop_signal_ = signal;
  stop_expected_until_ = now + kPatienceWithStop;
}

std::optional<Clock::time_point> SignalRelay::attend(Clock::time_point now) {
  attended_ = now;
  for (; !arrivals_.empty() && now >= arrivals_.front().time + kGrace; arrivals_.pop_front()) {
    const Arrival& arrival = arrivals_.front();
    if (!reached_group(arrival) || getpgid(command_) != getpgrp()) forward(arrival.info);
  }
  if (!arrivals_.empty()) return arrivals_.front().time + kGrace;
  if (now > stop_expected_until_) stop_signal_ = 0;
  if (stop_signal_ != 0 && is_stopped_()) stop_along();
  return stop_signal_ != 0 ? std::optional(now + kStopCheckInterval) : std::nullopt;
}

bool SignalRelay::reached_group(const Arrival& arrival) {
  const int signal = arrival.info.si_signo;
  const bool pending = witness_.has_pending(signal);
  for (const Witness::Testimony& testimony : witness_.hear()) {
    testimonies_.push_back(testimony);
    last_witnessed_.at(testimony.signal) = testimony.time;
  }
  std::erase_if(testimonies_,
                [&](const auto& one) { return one.time < arrival.not_before - kGrace; });
  const auto match = std::find_if(testimonies_.begin(), testimonies_.end(),
                                  [&](const auto& one) { return one.signal == signal; });
  if (match != testimonies_.end()) {
    testimonies_.erase(match);
    return true;
  }
  // Two of a kind may have merged into one on their way to the witness.
  return pending || (signal < SIGRTMIN && last_witnessed_.at(signal) >= arrival.time);
}

void SignalRelay::forward(const siginfo_t& info) const {
  const int signal = info.si_signo;
  if (info.si_code == SI_QUEUE) {
    sigqueue(command_, signal, info.si_value);
  } else {
    kill(command_, signal);
  }
}

void SignalRelay::stop_along() {
  // Raised while blocked: a SIGCONT from here on cancels it, and an earlier one shows below.
  const int signal = std::exchange(stop_signal_, 0);
  raise(signal);
  const auto status = read_status(command_);
  if (status && !status->pending.has(SIGCONT) && is_stopped_()) Inheritance::let_through(signal);
}

}  // namespace hpcsample::tracer
