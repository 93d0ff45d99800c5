#include "tracer/perf/wakeup_event.hpp"

#include <sys/ioctl.h>

#include "tracer/perf/sample_ring.hpp"

namespace hpcsample::tracer {
namespace {

constexpr std::chrono::microseconds kRunThatTrips{200};

}  // namespace

WakeupEvent::WakeupEvent(PerfAccess& access, pid_t task, const std::function<void()>& on_trip)
    : access_(access), descriptor_(access.descriptors(), 1) {
  if (descriptor_) event_ = open_event(access.thread_clock(kRunThatTrips), task);
  const auto on_fire = [this, on_trip] {
    tripped_ = true;
    on_trip();
  };
  // Refreshing enables it for that many firings.
  set_ = event_ && access.listen(event_.get(), on_fire) &&
         ::ioctl(event_.get(), PERF_EVENT_IOC_REFRESH, 1) == 0;
}

WakeupEvent::~WakeupEvent() {
  if (event_) access_.forget(event_.get());
}

}  // namespace hpcsample::tracer
