#include "tracer/events/event_loop.hpp"

// Boost 1.74 uses std::exchange without including its header.
// clang-format off
#include <utility>
// clang-format on

#include <atomic>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <csignal>

#include "fnbounds/base/error.hpp"

namespace hpcsample::tracer {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;

template <typename Make>
auto explaining_failure(Make make) {
  try {
    return make();
  } catch (const boost::system::system_error& error) {
    throw Error::from_errno("wait for events", error.code().value(),
                            "check the limits on open files and memory (ulimit -a)");
  }
}

/// Asio cannot cancel a handler that is already queued. This can.
class Cancellation {
 public:
  ~Cancellation() { cancel(); }

  void cancel() { ++*generation_; }

  [[nodiscard]] auto guard(EventLoop::Handler handler) const {
    return [generation = generation_, mine = generation_->load(),
            handler = std::move(handler)](const error_code& /*error*/) {
      if (*generation == mine) handler();
    };
  }

 private:
  std::shared_ptr<std::atomic<unsigned>> generation_ = std::make_shared<std::atomic<unsigned>>(0);
};

}  // namespace

struct EventLoop::State {
  asio::io_context context{1};
  asio::executor_work_guard<asio::io_context::executor_type> work{context.get_executor()};
  asio::steady_timer opens_the_reactor{context};
  std::atomic<bool> stop_requested = false;
};

EventLoop::EventLoop() : state_(explaining_failure([] { return std::make_unique<State>(); })) {}

EventLoop::~EventLoop() = default;

bool EventLoop::run(TimePoint deadline) {
  asio::io_context& context = state_->context;
  while (!state_->stop_requested.exchange(false)) {
    if (deadline == TimePoint::max()) {
      context.run_one();
    } else if (context.run_one_until(deadline) == 0) {
      context.poll();  // What is ready counts, even if the deadline had passed before the call.
      return state_->stop_requested.exchange(false);
    }
  }
  return true;
}

void EventLoop::stop() {
  state_->stop_requested = true;
  if (!state_->context.get_executor().running_in_this_thread()) post([] {});
}

void EventLoop::post(Handler handler) { asio::post(state_->context, std::move(handler)); }

struct Timer::State {
  explicit State(asio::io_context& context) : timer(context) {}

  asio::steady_timer timer;
  Cancellation cancellation;
};

Timer::Timer(EventLoop& loop) : state_(std::make_unique<State>(loop.state_->context)) {}

Timer::~Timer() = default;

void Timer::at(EventLoop::TimePoint time, EventLoop::Handler handler) {
  cancel();
  // Asio's subtraction of the present must not overflow.
  state_->timer.expires_at(std::max(time, EventLoop::TimePoint{}));
  state_->timer.async_wait(state_->cancellation.guard(std::move(handler)));
}

void Timer::cancel() {
  state_->cancellation.cancel();
  state_->timer.cancel();
}

struct DescriptorWatch::State {
  State(asio::io_context& context, int fd) : descriptor(context, fd) {}

  asio::posix::stream_descriptor descriptor;
  Cancellation cancellation;
};

DescriptorWatch::DescriptorWatch(EventLoop& loop, int fd)
    : state_(
          explaining_failure([&] { return std::make_unique<State>(loop.state_->context, fd); })) {}

DescriptorWatch::~DescriptorWatch() {
  state_->cancellation.cancel();
  state_->descriptor.release();
}

void DescriptorWatch::when_readable(EventLoop::Handler handler) {
  state_->descriptor.async_wait(asio::posix::descriptor_base::wait_read,
                                state_->cancellation.guard(std::move(handler)));
}

void DescriptorWatch::when_writable(EventLoop::Handler handler) {
  state_->descriptor.async_wait(asio::posix::descriptor_base::wait_write,
                                state_->cancellation.guard(std::move(handler)));
}

struct SignalWatch::State : std::enable_shared_from_this<State> {
  State(asio::io_context& context, std::function<void(int)> on_signal)
      : signals(context), handler(std::move(on_signal)) {}

  void await_next() {
    signals.async_wait([weak = weak_from_this()](const error_code& error, int signal) {
      const std::shared_ptr<State> state = weak.lock();
      if (error || !state) return;
      state->await_next();
      state->handler(signal);
    });
  }

  asio::signal_set signals;
  std::function<void(int)> handler;
};

SignalWatch::SignalWatch(EventLoop& loop, const std::vector<int>& signals,
                         std::function<void(int)> handler)
    : state_(explaining_failure(
          [&] { return std::make_shared<State>(loop.state_->context, std::move(handler)); })) {
  for (const int signal : signals) {
    state_->signals.add(signal);
    // Asio takes these flags itself only from Boost 1.82 on.
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    action.sa_flags |= SA_RESTART | SA_NOCLDSTOP;
    sigaction(signal, &action, nullptr);
  }
  state_->await_next();
}

SignalWatch::~SignalWatch() = default;

}  // namespace hpcsample::tracer
