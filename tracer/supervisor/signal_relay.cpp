#include "tracer/supervisor/signal_relay.hpp"

#include <algorithm>

#include "tracer/proc/procfs.hpp"
#include "tracer/supervisor/inheritance.hpp"

namespace hpcsample::tracer {
namespace {

/// A batch system that signals a job's processes one by one gets round to all within this.
constexpr std::chrono::milliseconds kGrace{40};
/// On a crowded machine, the command's parent may need this long to get a CPU.
constexpr std::chrono::milliseconds kPatienceWithParent{700};
constexpr std::chrono::milliseconds kParentCheckInterval{4};
/// A program may tidy its screen before it stops, or ignore the request.
constexpr std::chrono::seconds kPatienceWithStop{5};

}  // namespace

bool is_terminal_stop(int signal) {
  return signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
}

void SignalRelay::set_command(pid_t pid) {
  command_ = pid;
  schedule();
}

void SignalRelay::receive(Receiver receiver, const ReceivedSignal& signal) {
  if (signal.sender == getpid()) return;
  if (receiver == Receiver::kStandIn) {
    if (signal.number == SIGCONT) stop_signal_ = 0;
    expect_stop(signal.number);
  }
  // What the command sends to its parent is not meant for itself.
  if (command_ == 0 || signal.sender != command_) {
    Arrivals& arrivals = receiver == Receiver::kStandIn ? own_ : parents_;
    arrivals.undecided.push_back(signal);
    arrivals.latest.at(signal.number) = signal.time;
  }
  schedule();
}

void SignalRelay::on_job_stop(int signal) {
  job_stopped_ = signal != 0;
  // Editors stop themselves.
  if (isatty(STDERR_FILENO) != 0) expect_stop(signal);
  schedule();
}

void SignalRelay::expect_stop(int signal) {
  if (!is_terminal_stop(signal)) return;
  stop_signal_ = signal;
  stop_expected_until_ = Clock::now() + kPatienceWithStop;
}

void SignalRelay::schedule() {
  Clock::time_point next = Clock::time_point::max();
  for (const Arrivals* arrivals : {&own_, &parents_}) {
    if (arrivals->undecided.empty()) continue;
    next = std::min(next, arrivals->undecided.front().time + kGrace);
  }
  if (next == Clock::time_point::max() && stop_signal_ != 0 && job_stopped_) next = Clock::now();
  if (command_ == 0 || next == Clock::time_point::max()) return timer_.cancel();
  timer_.at(next, [this] { decide(); });
}

void SignalRelay::decide() {
  const Clock::time_point now = Clock::now();
  const bool may_have_more = parent_may_have_more();
  catch_up_();
  if (command_ == 0) return;
  const bool shares_group = getpgid(command_) == getpgrp();
  const auto is_due = [&](const Arrivals& arrivals) {
    return !arrivals.undecided.empty() && now >= arrivals.undecided.front().time + kGrace;
  };
  for (; is_due(own_); own_.undecided.pop_front()) {
    const ReceivedSignal& signal = own_.undecided.front();
    const bool to_group = also_reached(parents_, signal);
    if (!to_group && may_have_more && now < signal.time + kPatienceWithParent) {
      return timer_.at(now + kParentCheckInterval, [this] { decide(); });
    }
    if (!to_group || !shares_group) forward(signal);
  }
  for (; is_due(parents_); parents_.undecided.pop_front()) {
    const ReceivedSignal& signal = parents_.undecided.front();
    // Pending stops and continues cancel each other, so the stand-in may have missed the group's.
    const bool is_job_control = is_terminal_stop(signal.number) || signal.number == SIGCONT;
    if (also_reached(own_, signal) ? !shares_group : !is_job_control) forward(signal);
  }
  if (own_.undecided.empty() && parents_.undecided.empty()) stop_along();
  schedule();
}

bool SignalRelay::also_reached(Arrivals& other, const ReceivedSignal& signal) {
  const auto copy = std::find_if(other.undecided.begin(), other.undecided.end(),
                                 [&](const auto& one) { return one.number == signal.number; });
  if (copy != other.undecided.end()) {
    other.undecided.erase(copy);
    return true;
  }
  // Two of a kind may have merged into one on their way to the other.
  return signal.number < SIGRTMIN && other.latest.at(signal.number) >= signal.time;
}

/// A signal keeps it runnable until it has told of it.
bool SignalRelay::parent_may_have_more() const {
  const auto status = parent_ != 0 ? read_status(parent_) : std::nullopt;
  if (status && status->state == 'T') kill(parent_, SIGCONT);
  return status && status->state != 'S' && !status->is_dead();
}

void SignalRelay::forward(const ReceivedSignal& signal) const {
  if (signal.code == SI_QUEUE) {
    sigqueue(command_, signal.number, {.sival_ptr = reinterpret_cast<void*>(signal.value)});
  } else {
    kill(command_, signal.number);
  }
}

void SignalRelay::stop_along() {
  if (!job_stopped_) return;
  const int signal = std::exchange(stop_signal_, 0);
  if (signal == 0 || Clock::now() > stop_expected_until_) return;
  // Raised while blocked: a SIGCONT from here on cancels it, and an earlier one shows below.
  raise(signal);
  const auto status = read_status(command_);
  if (status && !status->pending.has(SIGCONT) && status->state != 'R' && status->state != 'S') {
    Inheritance::let_through(signal);
  }
}

}  // namespace hpcsample::tracer
