#pragma once

#include "tracer/engine/process.hpp"
#include "tracer/engine/tap_credit.hpp"
#include "tracer/engine/thread_account.hpp"
#include "tracer/perf/perf_sampler.hpp"
#include "tracer/perf/wakeup_event.hpp"
#include "tracer/repair/syscall_repair.hpp"

namespace hpcsample::tracer {

/// A sleep in which a thread was seen.
struct Sleep {
  Activity where;
  std::string_view syscall_name;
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

/// What an answered interrupt showed.
struct Sighting {
  Interrupt interrupt;
  Clock::time_point stopped;
  Clock::time_point resumed;
  bool on_cpu = false;     ///< At the instant that was sampled.
  bool preempted = false;  ///< It waited for its CPU meanwhile, most likely behind us.
  RuntimeAddr sp{};
  bool in_call = false;
  bool yielding = false;
  Nanos crowded_out{};  ///< Waiting for a CPU after the interrupt, behind others.
};

/// What a Tapper keeps of a thread.
struct Tapping {
  std::unique_ptr<PerfSampler> tap;  ///< Set while the kernel takes the samples.
  std::optional<TapCredit> credit;
  std::uint64_t deepest = 0;  ///< The most bytes of stack that a walk has needed.
  std::uint64_t samples = 0;
  Clock::time_point read_at;
  Stretch unclaimed;  ///< What the samples of no use stood for, since the last good one.
  Nanos queued{};     ///< Since the tap was put on.
};

/// One traced thread. Only its lane touches it.
struct Task {
  Task(pid_t id, std::shared_ptr<Process> owner, Budget& descriptors)
      : tid(id), process(std::move(owner)), probe(process->info.pid, id, descriptors) {}

  [[nodiscard]] pid_t pid() const { return process->info.pid; }
  [[nodiscard]] bool is_leader() const { return tid == pid(); }
  [[nodiscard]] Tracee tracee() const { return Tracee(tid); }
  [[nodiscard]] Caller caller() const { return {pid(), tid, *process->space}; }
  [[nodiscard]] bool is_tapped() const { return tapping.tap != nullptr; }
  /// Whether it does nothing of note before its next look without our hearing of it.
  [[nodiscard]] bool is_watched() const {
    return is_tapped() || (tripwire && tripwire->is_set() && !tripwire->has_tripped());
  }

  /// A stack to walk into, which no earlier sample still needs.
  Stack& fresh_stack() {
    if (stack.use_count() != 1) stack = std::make_shared<Stack>();
    stack->recorded = false;
    return *stack;
  }
  void note_schedule(const Schedule& latest) {
    process->cpu_seen += (latest.cpu - schedule.cpu).count();
    schedule = latest;
  }

  const pid_t tid;
  const std::shared_ptr<Process> process;
  ThreadProbe probe;
  SyscallRepair repair;
  std::optional<Interrupt> interrupt;
  bool job_stopped = false;
  bool unwanted = false;  ///< To be let go at its next stop.
  /// To be set, and the thread let go, when its exec returns.
  std::optional<TraceeRegisters> exec_again;

  bool recorded = false;
  std::unique_ptr<ThreadAccount> account;
  std::shared_ptr<void> counters;  ///< Writes to the account, so it has to go first.
  Nanos cpu_at_start{};
  Schedule schedule;            ///< At the last look.
  Clock::time_point last_look;  ///< Its time up to here is accounted for.
  Clock::time_point looked_in;  ///< The last tick that found it.
  Clock::time_point next_look;  ///< In the future only if it is tapped or has slept long.
  Nanos unrecorded_wall{};      ///< Looked at, but waiting for a stack.
  std::uint64_t looks = 0;
  Nanos longest_gap{};  ///< In which it may have moved unseen.
  SharedStack stack;
  StackHint hint;
  std::optional<Sleep> sleep;  ///< The last one seen.
  bool asleep = false;
  std::unique_ptr<WakeupEvent> tripwire;
  Tapping tapping;

  int cpu = -1;
  std::uint64_t samples_on_cpu = 0;
  int samples_astray = 0;  ///< In a row, away from its lane's CPU.
  Clock::time_point moved;
};

}  // namespace hpcsample::tracer
