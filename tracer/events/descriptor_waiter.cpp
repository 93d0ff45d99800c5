#include "tracer/events/descriptor_waiter.hpp"

namespace hpcsample::tracer {

DescriptorWaiter::Result DescriptorWaiter::until_readable(int fd, EventLoop::TimePoint deadline) {
  DescriptorWatch watch(loop_, fd);
  watch.when_readable([this] { loop_.stop(); });
  return run_until(deadline);
}

DescriptorWaiter::Result DescriptorWaiter::until_writable(int fd, EventLoop::TimePoint deadline) {
  DescriptorWatch watch(loop_, fd);
  watch.when_writable([this] { loop_.stop(); });
  return run_until(deadline);
}

void DescriptorWaiter::cancel() {
  cancelled_ = true;
  loop_.stop();
}

DescriptorWaiter::Result DescriptorWaiter::run_until(EventLoop::TimePoint deadline) {
  const bool ready = !cancelled_ && loop_.run(deadline);
  if (cancelled_) return Result::kCancelled;
  return ready ? Result::kReady : Result::kTimedOut;
}

}  // namespace hpcsample::tracer
