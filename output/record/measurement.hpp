#pragma once

#include <unistd.h>

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "fnbounds/base/error.hpp"
#include "fnbounds/module_description.hpp"
#include "output/format/losses.hpp"
#include "output/record/recorder.hpp"
#include "output/record/settings.hpp"

namespace hpcsample::output {

struct RunInfo {
  std::string program;  ///< Base name, for the default directory.
  std::string job_id;   ///< Empty outside a batch job.
  /// This is one rank's tracer among many that share the directory, so files from the same job do
  /// not count as an earlier run.
  std::optional<int> rank;
  std::vector<MetricSpec> metrics;
  pid_t launcher = getppid();  ///< The process that started hpcsample.
};

struct FunctionShare {
  std::string name;  ///< Demangled and printable.
  std::string module;
  double value = 0;  ///< Exclusive, of the first metric.
};

struct RunTotals {
  std::uint64_t processes = 0;
  std::uint64_t threads = 0;
  std::uint64_t samples = 0;
  std::uint64_t scanned = 0;
  std::uint64_t lost = 0;
  std::array<std::uint64_t, kWalkEndNames.size()> samples_by_end{};
  std::vector<double> metric_totals;
  std::chrono::nanoseconds held{};
  std::chrono::nanoseconds covered{};
  std::uint64_t polls = 0;
  std::vector<FunctionShare> top_functions;  ///< The hottest five; filled by finish() alone.
  bool write_failed = false;  ///< The directory lacks some of what these totals count.
  std::vector<Loss> losses;   ///< Filled by finish() alone.
};

/// A measurement directory being written. A thread of its own does all the disk work: logs, traces,
/// checkpoints, and flushes at the memory limit. Thread-safe. Only the constructor, the destructor
/// and finish() touch a file or wait for a thread that does.
class Measurement {
 public:
  /// Creates the directory and proves that it can be written. Throws Error.
  Measurement(const RecordSettings& settings, const RunInfo& run, Notify notify);
  /// Removes the directory if it made it and nothing was recorded.
  ~Measurement();

  [[nodiscard]] const std::string& directory() const;
  /// Keeps `module.file` only until its names are saved, which starts at once.
  void add_module(const fnbounds::ModuleDescription& module);
  std::shared_ptr<ProcessRecorder> begin_process(const ProcessInfo& process);

  /// For what only the tracer knows to be missing. Before finish(), from any thread.
  void note_loss(LossCause cause, std::string_view detail);
  [[nodiscard]] bool has_loss(LossCause cause) const;

  /// Asks for a checkpoint now, as when the job is about to be killed. Does not wait.
  void request_checkpoint();
  /// Cheap enough for a status line.
  [[nodiscard]] RunTotals totals() const;
  /// Writes everything, profiles before names, also for recorders that are still alive. When
  /// `hurried`, as after SIGTERM, names get little time.
  RunTotals finish(bool hurried = false);

 private:
  void complete_files(bool hurried);

  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace hpcsample::output
