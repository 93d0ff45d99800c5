#pragma once

#include "tracer/engine/sampling_tools.hpp"
#include "tracer/perf/perf_sampler.hpp"

namespace hpcsample::tracer {

/// The shortest period that a perf sampler may have under these options.
Nanos perf_period(const TimerOptions& timers);

/// Whether a walk through a copy of a stack cannot have gone better at a stop.
bool is_beyond_doubt(const CallPath& path);

/// One thread's perf sampler, if it has one: turns its records into events for the policy.
class PerfReader {
 public:
  [[nodiscard]] bool is_open() const { return sampler_ != nullptr; }
  /// A walk at a stop has needed the stack from `sp` to `top`. Returns whether a copy can hold
  /// that.
  bool note_depth(RuntimeAddr sp, RuntimeAddr top);
  /// Nothing if the kernel or a budget refuses.
  std::optional<policy::PerfOpened> open(Run& run, pid_t tid, Nanos period);
  void close();
  void restart(Nanos period) { sampler_->restart(period); }

  /// Walks the samples that have come. `ending` says that the process may be gone.
  std::span<const policy::PerfEvent> read(SamplingTools& tools, Process& process, pid_t tid,
                                          bool ending);

  /// True once the stacks have outgrown the sampler's copies, and larger ones are to be had.
  [[nodiscard]] bool is_outgrown() const;
  /// True once a copy has passed through an interpreter, whose frames only a stop can give.
  [[nodiscard]] bool has_met_interpreter() const { return met_interpreter_; }
  [[nodiscard]] std::optional<Clock::time_point> exited_at() const { return exited_at_; }
  /// Of the last sample; -1 before the first.
  [[nodiscard]] int cpu() const { return cpu_; }
  [[nodiscard]] std::uint64_t samples() const { return samples_; }

 private:
  SharedStack walk(SamplingTools& tools, const RingRecord& sample);

  std::unique_ptr<PerfSampler> sampler_;
  std::vector<policy::PerfEvent> events_;
  EarlierCode code_;
  Clock::time_point read_at_;
  std::optional<Clock::time_point> exited_at_;
  std::uint64_t deepest_ = 0;
  RuntimeAddr top_{};  ///< Of the last whole stack that a stop found.
  std::size_t last_depth_ = 0;
  std::uint64_t samples_ = 0;
  int cpu_ = -1;
  bool met_interpreter_ = false;
};

}  // namespace hpcsample::tracer
