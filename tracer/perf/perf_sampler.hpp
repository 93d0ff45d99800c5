#pragma once

#include <memory>

#include "tracer/perf/perf_access.hpp"
#include "tracer/perf/sample_ring.hpp"

namespace hpcsample::tracer {

/// Has the kernel copy a thread's registers and stack each time that it has run for a period, and
/// note its context switches. The thread is not stopped, and no thread of ours wakes.
class PerfSampler {
 public:
  /// Null if the kernel or a budget refuses. `stack_bytes` is at most kLongestStackCopy.
  static std::unique_ptr<PerfSampler> open(PerfAccess& access, pid_t task,
                                           std::uint32_t stack_bytes, Nanos period);
  PerfSampler(Budget::Lease descriptor, Budget::Lease memory, UniqueFd event,
              std::unique_ptr<SampleRing> ring, std::uint32_t stack_bytes);

  [[nodiscard]] std::uint32_t stack_bytes() const { return stack_bytes_; }
  /// How many periods may pass between readings, with room to spare for a late reader.
  [[nodiscard]] int capacity() const;

  /// Valid until release().
  std::span<const RingRecord> read() { return ring_->read(); }
  /// After read(): whether there was no room for another sample.
  [[nodiscard]] bool is_full() const;
  void release() { ring_->release(); }
  /// The next sample comes a whole new period from now.
  void restart(Nanos period);

 private:
  Budget::Lease descriptor_;
  Budget::Lease memory_;
  UniqueFd event_;
  std::unique_ptr<SampleRing> ring_;
  std::uint32_t stack_bytes_;
};

}  // namespace hpcsample::tracer
