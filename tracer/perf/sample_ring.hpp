#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "fnbounds/base/file.hpp"
#include "tracer/arch/sampled_registers.hpp"
#include "tracer/proc/clock.hpp"

namespace hpcsample::tracer {

/// The kernel copies under 64 KiB of stack for a sample.
inline constexpr std::uint32_t kLongestStackCopy = 63 << 10;

/// Counts for one thread, on any CPU. Empty on failure, with errno set.
UniqueFd open_event(perf_event_attr attributes, pid_t task);

/// What has to be added to a record's time to get ours. The kernel stamps records by the host's
/// clock, which a time namespace or a preloaded library does not shift. Takes a moment.
Nanos measure_perf_clock_offset();

/// A counter's state, as the kernel reports it.
struct CounterReading {
  std::uint64_t count = 0;
  std::uint64_t enabled = 0;  ///< Nanoseconds.
  std::uint64_t running = 0;  ///< Less than `enabled` where events take turns on the hardware.
};

struct RingRecord {
  enum class Kind : std::uint8_t {
    kSample,
    kResumed,    ///< The thread got a CPU.
    kPreempted,  ///< It left its CPU, still ready to run.
    kAsleep,     ///< It left its CPU to wait, or for a stop.
    kMapped,     ///< It mapped `count` bytes of code at `address`. Has no time.
    kExited,
    kLost,  ///< There was no room for `count` records. Has no time.
  };

  Kind kind = Kind::kSample;
  Clock::time_point time;
  std::uint64_t address = 0;
  std::uint64_t count = 0;

  std::uint64_t event_id = 0;
  int cpu = -1;
  CounterReading reading;
  bool in_kernel = false;
  bool has_registers = false;
  SampledRegisters registers{};
  std::span<const std::byte> stack;
};

/// The buffer through which the kernel hands over one thread's records.
class SampleRing {
 public:
  /// Asks for the layout that read() expects.
  static void prepare(perf_event_attr& attributes, std::uint32_t stack_bytes);
  /// `bytes` is a power of two. Null if it cannot be mapped, with errno set.
  static std::unique_ptr<SampleRing> map(int event, std::size_t bytes, Nanos clock_offset);

  SampleRing(void* mapping, std::size_t size, Nanos clock_offset)
      : mapping_(mapping), size_(size), clock_offset_(clock_offset) {}
  SampleRing(const SampleRing&) = delete;
  ~SampleRing();

  /// What has come since the last release(), and is valid until the next.
  std::span<const RingRecord> read();
  void release();
  [[nodiscard]] std::size_t size() const { return control().data_size; }
  /// The bytes that were free at the last read().
  [[nodiscard]] std::size_t room() const { return size() - (read_up_to_ - control().data_tail); }

 private:
  [[nodiscard]] perf_event_mmap_page& control() const;
  std::span<const std::byte> bytes_at(std::uint64_t position, std::size_t size);
  template <typename Plain>
  Plain take(std::uint64_t& position);
  Clock::time_point take_time(std::uint64_t& position);
  void read_record(const perf_event_header& header, std::uint64_t position);
  void read_sample(std::uint64_t position, RingRecord& sample);

  void* mapping_;
  std::size_t size_;
  Nanos clock_offset_;
  std::uint64_t read_up_to_ = 0;
  std::vector<RingRecord> records_;
  std::vector<std::byte> joined_;  // The one field of a reading that wraps around the end.
};

}  // namespace hpcsample::tracer
