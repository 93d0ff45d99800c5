#pragma once

#include "tracer/repair/call_repair.hpp"
#include "tracer/sampling/process.hpp"
#include "tracer/sampling/thread_account.hpp"

namespace hpcsample::tracer {

/// A sleep in which a thread was seen.
struct Sleep {
  Activity where;
  std::string_view call_name;
  SleepBounds began;
  std::uint64_t turns = 0;
  std::uint64_t number = 0;  ///< Of all its sleeps; taken only where a timeout may need repair.
  bool disturbed = false;    ///< We stopped it for its registers, and expect it back.
  bool walk_was_deferred = false;
};

/// An interrupt that was sent and not yet answered.
struct Interrupt {
  Clock::time_point due;    ///< The instant that it samples.
  Clock::time_point began;  ///< When the lane turned to this thread.
  Clock::time_point sent;
  Nanos interval{};
  bool of_sleeper = false;
  bool open_to_us = true;
};

/// One traced thread. Only its lane touches it.
struct Task {
  Task(pid_t id, std::shared_ptr<Process> owner, DescriptorBudget& descriptors)
      : tid(id), process(std::move(owner)), probe(process->info.pid, id, descriptors) {}

  [[nodiscard]] pid_t pid() const { return process->info.pid; }
  [[nodiscard]] bool is_leader() const { return tid == pid(); }
  [[nodiscard]] Tracee tracee() const { return Tracee(tid); }
  [[nodiscard]] Caller caller() const { return {pid(), tid, *process->space}; }

  const pid_t tid;
  const std::shared_ptr<Process> process;
  ThreadProbe probe;
  CallRepair repair;
  std::optional<Interrupt> interrupt;
  bool job_stopped = false;
  bool unwanted = false;  ///< To be let go at its next stop.
  std::optional<Registers>
      exec_again;  ///< To be set, and the thread let go, when its exec returns.

  bool recorded = false;
  std::unique_ptr<ThreadAccount> account;
  std::shared_ptr<void> counters;  ///< Writes to the account, so it has to go first.
  Nanos cpu_at_start{};
  Schedule schedule;  ///< At the last look.
  Clock::time_point last_look;
  Clock::time_point next_look;  ///< In the future only for a long sleeper.
  Nanos unrecorded_wall{};      ///< Looked at, but waiting for a stack.
  std::uint64_t looks = 0;
  SharedStack stack;
  StackHint hint;
  std::optional<Sleep> sleep;  ///< The last one seen.
  bool asleep = false;

  int cpu = -1;
  std::uint64_t samples_on_cpu = 0;
  int samples_astray = 0;  ///< In a row, away from its lane's CPU.
  Clock::time_point moved;
};

}  // namespace hpcsample::tracer
