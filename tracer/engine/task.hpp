#pragma once

#include "tracer/engine/process.hpp"
#include "tracer/engine/thread_sampler.hpp"
#include "tracer/repair/fault_retry.hpp"

namespace hpcsample::tracer {

/// After this many stops on another CPU, a thread is handed to the tracing thread of that one.
inline constexpr int kStopsBeforeMoving = 3;

/// Where a thread has lately run. CpuPlacement keeps it.
struct TaskPlacement {
  int cpu = -1;
  std::uint64_t stops_while_busy = 0;
  int stops_astray = 0;  ///< In a row, away from its tracing thread's CPU.
  Clock::time_point moved;
  Clock::time_point stop_requested;
};

/// One traced thread. Only its tracing thread touches it.
struct Task {
  Task(Run& run, pid_t id, std::shared_ptr<Process> owner)
      : tid(id), process(std::move(owner)), sampler(run, *process, id, repair) {}

  [[nodiscard]] pid_t pid() const { return process->info.pid; }
  [[nodiscard]] bool is_leader() const { return tid == pid(); }
  [[nodiscard]] Tracee tracee() const { return Tracee(tid); }
  [[nodiscard]] Caller caller() const { return {pid(), tid, *process->space}; }

  const pid_t tid;
  const std::shared_ptr<Process> process;
  SyscallRepair repair;
  FaultRetry fault_retry;
  ThreadSampler sampler;
  TaskPlacement placement;
  bool unwanted = false;  ///< To be let go at its next stop.
  /// To be set, and the thread let go, when its exec returns.
  std::optional<TraceeRegisters> exec_again;
};

}  // namespace hpcsample::tracer
