#pragma once

#include <memory>
#include <vector>

#include "tracer/perf/perf_access.hpp"
#include "tracer/perf/timeline.hpp"

namespace hpcsample::tracer {

/// Has the kernel copy a thread's registers and stack each time that it has run for a period. The
/// thread is not stopped, and no thread of ours wakes.
class PerfSampler {
 public:
  /// How many samples may wait to be read, with room to spare for a late reader.
  static constexpr int kSamplesKept = 24;

  struct Sample {
    const RingRecord* record = nullptr;
    Stretch before;  ///< Since the sample before.
  };
  /// Valid until release().
  struct Batch {
    std::vector<Sample> samples;
    std::vector<const RingRecord*> mappings;  ///< The code that the thread mapped meanwhile.
  };

  /// Null if the kernel or a budget refuses. `stack_bytes` is at most kLongestStackCopy.
  static std::unique_ptr<PerfSampler> open(PerfAccess& access, pid_t task,
                                           std::uint32_t stack_bytes, Nanos period);
  PerfSampler(Budget::Lease descriptor, Budget::Lease memory, UniqueFd event,
              std::unique_ptr<SampleRing> ring, std::uint32_t stack_bytes, Nanos period);

  [[nodiscard]] std::uint32_t stack_bytes() const { return stack_bytes_; }
  [[nodiscard]] const Timeline& timeline() const { return timeline_; }

  /// Everything up to `now`.
  const Batch& read(Clock::time_point now);
  void release() { ring_->release(); }
  /// The next sample comes a whole new period from now. Call it straight after read().
  void restart(Nanos period);

 private:
  Budget::Lease descriptor_;
  Budget::Lease memory_;
  UniqueFd event_;
  std::unique_ptr<SampleRing> ring_;
  std::uint32_t stack_bytes_;
  Timeline timeline_;
  Batch batch_;
};

}  // namespace hpcsample::tracer
