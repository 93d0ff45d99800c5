#pragma once

#include <atomic>
#include <cstdint>

#include "tracer/events/event_loop.hpp"

namespace hpcsample::tracer {

/// For a thread that waits for one descriptor at a time. The descriptor may become non-blocking.
class DescriptorWaiter {
 public:
  enum class Result : std::uint8_t { kReady, kTimedOut, kCancelled };

  Result until_readable(int fd, EventLoop::TimePoint deadline = EventLoop::TimePoint::max());
  Result until_writable(int fd, EventLoop::TimePoint deadline = EventLoop::TimePoint::max());
  /// Ends the current wait and all later ones. For any thread.
  void cancel();

 private:
  Result run_until(EventLoop::TimePoint deadline);

  EventLoop loop_;
  std::atomic<bool> cancelled_ = false;
};

}  // namespace hpcsample::tracer
