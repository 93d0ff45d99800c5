#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "output/record/settings.hpp"

namespace hpcsample::tracer {

struct TimerOptions {
  bool cpu_time = true;
  bool real_time = true;
  std::chrono::nanoseconds period = std::chrono::milliseconds(5);
  /// Share of a thread's time that sampling may take; unset when the user named a rate.
  std::optional<double> max_overhead = 0.05;
  /// Where the kernel permits, threads that compute without pause are sampled without a stop.
  bool use_perf_events = true;
  /// Asks the scheduler to run the sampler at once. Off only to measure older kernels' bias.
  bool short_slice = true;
};

enum class UnwinderChoice : std::uint8_t { kFast, kLibunwind, kLeafOnly };

/// What call paths hold where they pass through a Python interpreter.
enum class PythonFrames : std::uint8_t {
  kFolded,  ///< Python functions, in place of the interpreter's own.
  kMixed,   ///< Both.
  kOff,
};

struct CaptureSettings {
  std::string helper_path;  ///< Empty: the one installed beside this program.
  std::chrono::nanoseconds helper_timeout = std::chrono::seconds(60);
  UnwinderChoice unwinder = UnwinderChoice::kFast;
  std::size_t max_depth = 200'000;
  bool query_mappings = true;  ///< False does without PROCMAP_QUERY, as before Linux 6.11.
  PythonFrames python = PythonFrames::kFolded;
};

struct CounterOptions {
  std::string name;  ///< As typed, without the rate.
  std::uint64_t rate = 300;
  bool by_frequency = true;  ///< `rate` is in hertz; otherwise it is events a sample.
};

/// A process that has just started a program, or was just attached to.
struct ProcessFacts {
  pid_t pid = 0;
  std::string executable;
  std::vector<std::string> environment;  ///< NAME=VALUE
};

struct ProcessPlacement {
  std::optional<int> rank;
  bool traced = true;  ///< False: it and its descendants run untraced.
};

struct RunOptions {
  std::vector<std::string> command;  ///< Launch this, or
  std::vector<pid_t> attach;         ///< attach to these and their descendants.
  TimerOptions timers;
  std::vector<CounterOptions> counters;
  CaptureSettings capture;
  output::RecordSettings record;
  std::string job_id;
  std::optional<int> rank;  ///< The rank of hpcsample itself, under a launcher.
  /// Decides each process's rank and whether to trace it. Called from any thread; may be empty.
  std::function<ProcessPlacement(const ProcessFacts&)> place;
  std::chrono::nanoseconds delay{};
  std::optional<std::chrono::nanoseconds> duration;
  std::optional<std::chrono::nanoseconds> abort_timeout;  ///< Then end the program, data written.
  std::vector<std::string> skip;                          ///< Programs to leave untraced.
  std::vector<int> ignored_threads;
  bool quiet = false;
};

}  // namespace hpcsample::tracer
