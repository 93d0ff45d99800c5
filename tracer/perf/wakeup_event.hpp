#pragma once

#include "fnbounds/base/file.hpp"
#include "tracer/perf/perf_access.hpp"

namespace hpcsample::tracer {

/// Tells, once, when a sleeping thread has woken and run for a moment. Until then it costs nothing.
class WakeupEvent {
 public:
  /// `on_trip` is called on another thread, and must not block.
  WakeupEvent(PerfAccess& access, pid_t task, const std::function<void()>& on_trip);
  WakeupEvent(const WakeupEvent&) = delete;
  ~WakeupEvent();

  /// False if the kernel or a budget refused.
  [[nodiscard]] bool is_set() const { return set_; }
  [[nodiscard]] bool has_tripped() const { return tripped_; }

 private:
  PerfAccess& access_;
  Budget::Lease descriptor_;
  UniqueFd event_;
  bool set_ = false;
  std::atomic<bool> tripped_ = false;
};

}  // namespace hpcsample::tracer
