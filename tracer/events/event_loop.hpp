#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <vector>

namespace hpcsample::tracer {

/// Boost.Asio's io_context. Asio is slow to compile, so only event_loop.cpp includes it.
///
/// Handlers run on the thread that runs the loop. A loop outlives its timers and watches, and is
/// not used across a fork. Constructors throw Error when descriptors run out.
class EventLoop {
 public:
  using Handler = std::function<void()>;
  using TimePoint = std::chrono::steady_clock::time_point;

  EventLoop();
  ~EventLoop();

  /// Runs handlers until stop() is called or `deadline` has passed. False for the deadline.
  bool run(TimePoint deadline = TimePoint::max());
  /// Ends the current run(), or else the next. For any thread.
  void stop();
  /// For any thread.
  void post(Handler handler);

 private:
  friend class Timer;
  friend class DescriptorWatch;
  friend class SignalWatch;
  struct State;
  std::unique_ptr<State> state_;
};

/// Calls a handler once, at a time. Destroying it cancels that.
class Timer {
 public:
  explicit Timer(EventLoop& loop);
  ~Timer();

  /// Replaces the wait that is under way.
  void at(EventLoop::TimePoint time, EventLoop::Handler handler);
  void cancel();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Waits for a descriptor, which Asio may make non-blocking. Destroy the watch before closing it.
///
/// Another thread than the loop's may use a watch under a lock that the handler takes too. Only
/// then can a handler still run once after the watch is gone.
class DescriptorWatch {
 public:
  DescriptorWatch(EventLoop& loop, int fd);
  ~DescriptorWatch();

  /// Calls `handler` once, when a read would not block: there is data, an end or an error.
  void when_readable(EventLoop::Handler handler);
  void when_writable(EventLoop::Handler handler);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Catches signals, in whichever thread does not block them, and calls `handler` for each.
/// Afterwards they have their default action.
///
/// Unlike a signalfd, it is not woken by other signals, such as the tracing threads' timers.
class SignalWatch {
 public:
  SignalWatch(EventLoop& loop, const std::vector<int>& signals, std::function<void(int)> handler);
  ~SignalWatch();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace hpcsample::tracer
