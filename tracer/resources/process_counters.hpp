#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string_view>

#include "fnbounds/base/file.hpp"
#include "output/format/resource.hpp"
#include "tracer/proc/budget.hpp"

namespace hpcsample::tracer {

/// A process's totals since its fork, over all the threads that it has or had.
struct ProcessCounts {
  /// Its faults are its own, but its I/O includes that of the children that it has waited for.
  output::ResourceCounts counts{};
  bool has_io = false;
  std::uint64_t faults_of_children = 0;  ///< Of the same children.
  std::uint64_t resident = 0;            ///< In bytes. 0 once the leader has exited.
};

/// `stat` and `io` are the texts of those files of /proc/PID. `io` may be empty.
std::optional<ProcessCounts> parse_process_counts(std::string_view stat, std::string_view io);

/// Reads one process's counters from /proc.
///
/// A read waits for an exec that is under way, and before Linux 5.7 that exec waits for the tracer
/// to reap the other threads. So a tracing thread may read only while it traces none of the
/// process's threads, or the only one is stopped or dead.
class ProcessCounters {
 public:
  /// Only root can open a zombie's `io`, so that is opened now, if the budget allows.
  ProcessCounters(pid_t pid, Budget& descriptors);

  [[nodiscard]] std::optional<ProcessCounts> counts() const;
  /// `highest` is the peak of the program that it runs now.
  [[nodiscard]] std::optional<output::MemoryReading> memory() const;
  /// How many CPUs its threads may use between them.
  [[nodiscard]] std::uint32_t cpus() const;
  /// In bytes: the largest peak of all the programs that it has run and the children that it has
  /// waited for. For its tracer, while a stop or its death has not been consumed.
  [[nodiscard]] std::optional<std::uint64_t> largest_peak() const;

 private:
  const pid_t pid_;
  Budget::Lease lease_;
  UniqueFd io_;
};

}  // namespace hpcsample::tracer
