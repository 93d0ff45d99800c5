#pragma once

#include <linux/perf_event.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "tracer/counters/x86_registers.hpp"

namespace hpcsample::tracer {

/// A counter's state, as the kernel reports it.
struct CounterReading {
  std::uint64_t count = 0;
  std::uint64_t enabled = 0;  ///< Nanoseconds.
  std::uint64_t running = 0;  ///< Less than `enabled` where events take turns on the hardware.
};

struct EventsSince {
  double events = 0;  ///< Scaled up for the time in which the event was not being counted.
  bool multiplexed = false;
};

EventsSince events_between(const CounterReading& earlier, const CounterReading& later);

struct CounterSample {
  std::uint64_t event_id = 0;
  std::uint64_t time = 0;  ///< CLOCK_MONOTONIC
  CounterReading reading;
  bool has_registers = false;
  SampledRegisters registers{};
  std::span<const std::byte> stack;  ///< Valid during the visit.
};

/// The buffer through which the kernel hands over one thread's samples.
class SampleRing {
 public:
  /// `bytes` is a power of two. Null if it cannot be mapped, with errno set.
  static std::unique_ptr<SampleRing> map(int event, std::size_t bytes);
  SampleRing(void* mapping, std::size_t size) : mapping_(mapping), size_(size) {}
  SampleRing(const SampleRing&) = delete;
  ~SampleRing();

  /// Visits what is there now. Returns how many samples the kernel had no room for.
  std::uint64_t drain(const std::function<void(const CounterSample&)>& visit);

 private:
  [[nodiscard]] perf_event_mmap_page& control() const;
  std::span<const std::byte> bytes_at(std::uint64_t position, std::size_t size);
  template <typename Plain>
  Plain take(std::uint64_t& position);
  CounterSample read_sample(std::uint64_t position);

  void* mapping_;
  std::size_t size_;
  std::vector<std::byte> joined_;  // What wraps around the buffer's end.
};

}  // namespace hpcsample::tracer
