#pragma once

#include <csignal>
#include <functional>

#include "fnbounds/base/file.hpp"
#include "tracer/events/event_loop.hpp"
#include "tracer/proc/clock.hpp"

namespace hpcsample::tracer {

/// The signals by which users and batch systems end a job.
bool asks_to_end(int signal);

struct ReceivedSignal {
  int number = 0;
  int code = 0;      ///< As si_code.
  pid_t sender = 0;  ///< 0 for the kernel.
  std::uint64_t value = 0;
  Clock::time_point time;
};

/// Takes the signals that Inheritance holds, with their senders, which Asio's signal_set would
/// drop. Those that tell of this process's own limits and broken pipes are left out.
///
/// Not for the sampler: every timer signal of a tracing thread would wake the signalfd, which
/// doubles a sample's cost.
class SignalQueue {
 public:
  /// Throws Error.
  SignalQueue(EventLoop& loop, std::function<void(const ReceivedSignal&)> handler);

  /// Hands over what is pending, without waiting for the loop.
  void drain();

 private:
  void await_more();

  std::function<void(const ReceivedSignal&)> handler_;
  UniqueFd file_;
  DescriptorWatch watch_;
};

}  // namespace hpcsample::tracer
