#include "tracer/perf/wakeup_event.hpp"

#include <sys/ioctl.h>

#include "tracer/perf/sample_ring.hpp"

namespace hpcsample::tracer {
namespace {

constexpr std::chrono::microseconds kRunThatFires{200};

}  // namespace

WakeupEvent::WakeupEvent(PerfAccess& access, pid_t task, const std::function<void()>& on_wakeup)
    : access_(access), descriptor_(access.descriptors(), 1) {
  if (descriptor_) event_ = open_event(access.thread_clock(kRunThatFires), task);
  const auto on_fire = [this, on_wakeup] {
    fired_ = true;
    on_wakeup();
  };
  // Refreshing enables it for that many firings.
  armed_ = event_ && access.listen(event_.get(), on_fire) &&
           ::ioctl(event_.get(), PERF_EVENT_IOC_REFRESH, 1) == 0;
}

WakeupEvent::~WakeupEvent() {
  if (event_) access_.forget(event_.get());
}

}  // namespace hpcsample::tracer
