#pragma once

#include <memory>
#include <optional>

#include "output/record/measurement.hpp"
#include "tracer/counters/counters.hpp"
#include "tracer/engine/tracing_pool.hpp"
#include "tracer/supervisor/inbox.hpp"
#include "tracer/supervisor/inheritance.hpp"

namespace hpcsample::tracer {

/// The helper, the measurement directory, the counters and the tracing threads of one run, joined
/// up.
class Profiler {
 public:
  /// Everything that can be refused is tried here, before the program starts. Throws Error.
  Profiler(const RunOptions& options, const std::string& program, const Inheritance& inheritance,
           Inbox& inbox);
  ~Profiler();

  TracingPool& pool() { return *pool_; }
  /// Sampling begins now.
  void start_clock() { began_ = Clock::now(); }
  [[nodiscard]] std::string status() const;

  /// The job may be about to be killed: gets what there is onto the disk.
  void hurry(Clock::time_point now);
  /// Routine work. Returns when to call it again.
  Clock::time_point attend(Clock::time_point now);

  [[nodiscard]] bool finished() const { return finished_; }
  /// What was to be profiled has ended. Notes the processes that it leaves running.
  void note_survivors();
  /// Ends the sampling, writes the files and prints the summary.
  void finish();
  /// After finish(): stays until no repaired call needs us, `patience` is over, or the user
  /// insists with a signal.
  void await_repairs(std::optional<Nanos> patience);

 private:
  void checkpoint_soon(Clock::time_point now);
  void note_missing_samples();

  const RunOptions& options_;
  Inbox& inbox_;
  output::RunInfo run_;
  // The library tells the measurement of modules, and the tracing threads and counters use both.
  std::optional<output::Measurement> measurement_;
  std::unique_ptr<ModuleLibrary> library_;
  std::optional<Counters> counters_;
  std::optional<TracingPool> pool_;
  Clock::time_point began_ = Clock::now();
  Clock::time_point next_routine_;
  std::optional<Clock::time_point> checkpoint_due_;
  bool hurried_ = false;
  bool near_cpu_limit_ = false;
  bool finished_ = false;
};

}  // namespace hpcsample::tracer
