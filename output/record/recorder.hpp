#pragma once

#include <sys/types.h>

#include <chrono>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fnbounds/base/call_path.hpp"
#include "output/format/resource.hpp"

namespace hpcsample::output {

struct MetricValue {
  std::size_t metric = 0;  ///< Index into the measurement's MetricSpecs.
  double value = 0;
};

struct Sample {
  const CallPath& path;
  std::span<const MetricValue> values;
  /// Set for a fresh stack of the thread, which goes into the trace. Unset when only adding weight.
  std::optional<std::chrono::system_clock::time_point> time;
  /// A new walk, to be counted in the statistics; false if `path` was recorded before.
  bool counted = true;
  /// The thread was blocked in this system call ("futex"). Points to static storage.
  std::string_view waiting_in = {};
  TimeSpan span = {};     ///< When the values arose. Left empty, it is now.
  bool faulting = false;  ///< The thread was in a page fault.
  /// The thread was in the system call `file_call`, which points to static storage, on this file.
  std::string_view file = {};
  std::string_view file_call = {};
};

/// One thread's profile. Calls are thread-safe, never touch the disk, and allocate only for a new
/// context. Destroying it ends the thread.
class ThreadRecorder {
 public:
  virtual ~ThreadRecorder() = default;
  virtual void add(const Sample& sample) = 0;
  /// Time or events that no sample saw.
  virtual void add_unsampled(std::span<const MetricValue> values, TimeSpan span = {}) = 0;
  /// What sampling cost: `held` is the time for which the thread was kept from running, `covered`
  /// the part of its life that passed, and `polls` how often it was examined, since the last call.
  virtual void add_cost(std::chrono::nanoseconds held, std::chrono::nanoseconds covered,
                        std::uint64_t polls) = 0;
  /// What the scheduler has counted during `span`.
  virtual void add_schedule(std::chrono::nanoseconds /*without_cpu*/, std::uint64_t /*switches*/,
                            TimeSpan /*span*/) {}
  /// CPU time that was sampled without a short time slice, and the part of it in the kernel.
  virtual void add_long_slice_time(std::chrono::nanoseconds /*cpu*/,
                                   std::chrono::nanoseconds /*kernel*/) {}
  virtual void add_lost(std::uint64_t samples) = 0;
  virtual void mark_multiplexed(std::size_t metric) = 0;
  /// A second handle on the same thread, which then ends with the last of them.
  virtual std::unique_ptr<ThreadRecorder> share() = 0;
};

struct ThreadInfo {
  pid_t tid = 0;
  bool is_main = false;
  std::optional<int> core;  ///< First CPU of an affinity mask of fewer than 8 consecutive CPUs.
};

/// One process image. Thread-safe. Its files are completed, in the background, once it and all its
/// ThreadRecorders are destroyed.
class ProcessRecorder {
 public:
  virtual ~ProcessRecorder() = default;
  virtual std::unique_ptr<ThreadRecorder> begin_thread(const ThreadInfo& thread) = 0;
  virtual void add_usage(const ProcessUsage& /*usage*/) {}
  virtual void log(const std::string& line) = 0;
};

struct ProcessInfo {
  pid_t pid = 0;
  pid_t parent = 0;
  std::string executable;  ///< Absolute path.
  std::vector<std::string> arguments;
  std::optional<int> rank;
};

}  // namespace hpcsample::output
