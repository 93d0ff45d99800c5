#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "output/record/recorder.hpp"
#include "tracer/proc/clock.hpp"
#include "tracer/resources/children_account.hpp"
#include "tracer/resources/process_counters.hpp"

namespace hpcsample::tracer {

/// Follows what one process uses, through all the programs that it runs, and gives each of them its
/// part. Thread-safe. No lock is held while /proc is read.
class ResourceMeter {
 public:
  /// `parent` may be null.
  ResourceMeter(pid_t pid, const std::shared_ptr<ResourceMeter>& parent, Budget& descriptors);

  /// Leaves out what a process did before it was traced. Call it before its first thread is seized.
  void begin_now();
  /// The same for our own child, which has yet to exec the command.
  void begin_at_exec();
  /// The program that it runs now has a profile.
  void record_into(const std::shared_ptr<output::ProcessRecorder>& recorder);
  /// While the process runs. Not for a tracing thread.
  void read();
  /// These two are for the leader's tracing thread, before it consumes the stop or reaps.
  void note_exec();
  void note_death();

  [[nodiscard]] bool is_dead() const;

 private:
  struct Reading {
    std::optional<ProcessCounts> process;
    std::optional<output::MemoryReading> memory;  ///< `highest` is the program's peak so far.
    std::uint32_t cpus = 0;
  };

  void note_death_of_child(const ProcessCounts& last, std::uint64_t largest_peak);
  /// With the lock held.
  void end_program(const std::optional<ProcessCounts>& last, std::uint64_t largest_peak);
  void record(Reading reading);

  const pid_t pid_;
  const std::weak_ptr<ResourceMeter> parent_;
  const ProcessCounters counters_;
  // Only read() uses these.
  std::optional<Nanos> cpu_time_;
  std::uint64_t readings_ = 0;

  mutable std::mutex mutex_;
  std::weak_ptr<output::ProcessRecorder> recorder_;
  std::uint64_t programs_ = 0;  // That have ended.
  bool begins_at_exec_ = false;
  bool dead_ = false;
  ChildrenAccount children_;
  output::ResourceCounts recorded_{};
  std::uint64_t recorded_until_;
  output::MemoryReading memory_;  // The latest. `highest` is this program's peak.
  /// The largest peak of its earlier programs and its children. Unset if some are not known.
  std::optional<std::uint64_t> others_peak_ = 0;
};

}  // namespace hpcsample::tracer
