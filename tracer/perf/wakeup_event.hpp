#pragma once

#include "fnbounds/base/file.hpp"
#include "tracer/perf/perf_access.hpp"

namespace hpcsample::tracer {

/// Tells, once, when a sleeping thread has woken and run for a moment. Until then it costs nothing.
class WakeupEvent {
 public:
  /// `on_wakeup` is called on another thread, and must not block.
  WakeupEvent(PerfAccess& access, pid_t task, const std::function<void()>& on_wakeup);
  WakeupEvent(const WakeupEvent&) = delete;
  ~WakeupEvent();

  /// False if the kernel or a budget refused.
  [[nodiscard]] bool is_armed() const { return armed_; }
  [[nodiscard]] bool has_fired() const { return fired_; }

 private:
  PerfAccess& access_;
  Budget::Lease descriptor_;
  UniqueFd event_;
  bool armed_ = false;
  std::atomic<bool> fired_ = false;
};

}  // namespace hpcsample::tracer
