#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "output/format/time_slices.hpp"

namespace hpcsample::output {

/// What the kernel counts for a process or a thread. The order is that of the files: add at the
/// end.
enum class Resource : std::uint8_t {
  kMinorFaults,
  kMajorFaults,
  kReadCalls,
  kReadBytes,
  kWriteCalls,
  kWrittenBytes,
  kContextSwitches,
  kTimeWithoutCpu,  ///< Ready to run, and waiting for a CPU. Recorded in nanoseconds.
};

inline constexpr std::size_t kResourceCount = 8;

/// Indexed by Resource.
using ResourceCounts = std::array<std::uint64_t, kResourceCount>;

/// In bytes.
struct MemoryReading {
  std::uint64_t resident = 0;
  std::uint64_t highest = 0;  ///< Since the reading before.
};

/// What a process has used since the reading before.
struct ProcessUsage {
  TimeSpan span;
  ResourceCounts counts{};
  std::optional<MemoryReading> memory;  ///< Unset if it could not be read.
  std::uint32_t cpus = 0;               ///< That its threads may use between them; 0 if unknown.
};

}  // namespace hpcsample::output
