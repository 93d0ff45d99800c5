#pragma once

#include "tracer/engine/perf_reader.hpp"
#include "tracer/engine/sleep_observer.hpp"
#include "tracer/engine/thread_record.hpp"
#include "tracer/perf/wakeup_event.hpp"
#include "tracer/policy/thread_policy.hpp"

namespace hpcsample::tracer {

/// An interrupt that was sent and not yet answered.
struct Interrupt {
  Clock::time_point due;    ///< The instant that it samples.
  Clock::time_point began;  ///< When the tracing thread turned to this thread.
  Clock::time_point sent;
  bool of_sleeper = false;
  bool can_be_seized = true;
  bool of_busy_thread = false;  ///< It ran for much of the time since the poll before.
};

/// What an answered interrupt showed.
struct Sighting {
  Interrupt interrupt;
  policy::Stopped seen;
  Clock::time_point stopped;
  Clock::time_point resumed;
  bool preempted = false;  ///< It waited for its CPU meanwhile, most likely behind us.
  Nanos crowded_out{};     ///< Waiting for a CPU after the interrupt, behind others.
};

/// From when a thread's time counts.
struct Origin {
  Clock::time_point time;
  Schedule schedule;
};

/// Samples one thread: observes it, asks its policy, does what that decides, and records.
class ThreadSampler {
 public:
  ThreadSampler(Run& run, Process& process, pid_t tid, const SyscallRepair& repair);

  /// Until then the thread is only watched for the sake of its system calls. Unless `at_once`, its
  /// profile is not opened before the first poll or the end.
  void begin_recording(const Origin& origin, bool at_once);
  /// Closes the profile. `last` is the thread's final schedule, if that is still to be had.
  void end_recording(SamplingTools& tools, std::optional<Schedule> last);
  /// If nothing has been recorded yet: gives up the recording, and returns from when it would
  /// count.
  std::optional<Origin> withdraw();
  void stop_counters();
  /// Brings the profile up to the last poll.
  void checkpoint();

  /// False if the thread is gone or exiting. `crowd` is how many the tracing thread has.
  bool poll(SamplingTools& tools, const policy::Tick& tick, std::size_t crowd);
  /// The next poll is to stop the thread, if it runs.
  void request_stop() { wants_stop_ = true; }

  /// Takes the stack of a thread that has answered its interrupt; record() follows its resuming.
  Sighting answer(SamplingTools& tools, const TraceeRegisters& registers);
  /// Returns how long the thread was held. `settled` says that it will stay with this tracing
  /// thread.
  Nanos record(Sighting& sighting, bool settled);
  /// Takes the stack of a thread that stays where it is stopped: for a repair or a job stop.
  void capture(SamplingTools& tools, const TraceeRegisters& registers);
  void set_job_stopped(SamplingTools& tools, bool stopped);

  [[nodiscard]] bool is_recorded() const { return recorded_; }
  [[nodiscard]] bool is_job_stopped() const { return job_stopped_; }
  [[nodiscard]] const std::optional<Interrupt>& interrupt() const { return interrupt_; }
  [[nodiscard]] const PerfReader& perf() const { return perf_; }
  [[nodiscard]] const SleepObserver& sleeps() const { return sleeps_; }
  [[nodiscard]] ThreadProbe& probe() { return probe_; }
  [[nodiscard]] Nanos cpu_time() const { return schedule_.cpu; }
  [[nodiscard]] Clock::time_point polled_at() const { return policy_.ledger().now(); }
  [[nodiscard]] policy::NextPoll next_poll() const { return policy_.next_poll(); }
  [[nodiscard]] bool has_woken() const { return wakeup_ && wakeup_->has_fired(); }
  /// True if a perf event will report any activity, so the thread need not be polled meanwhile.
  [[nodiscard]] bool is_watched() const {
    return perf_.is_open() || (wakeup_ && wakeup_->is_armed() && !wakeup_->has_fired());
  }

 private:
  [[nodiscard]] Caller caller() const { return {process_.info.pid, tid_, *process_.space}; }
  [[nodiscard]] bool takes_stacks() const;
  [[nodiscard]] bool takes_sleeping_stacks() const;
  [[nodiscard]] bool suits_perf() const;
  [[nodiscard]] bool must_leave_perf() const;
  void open_record();
  void note_schedule(const Schedule& latest);
  policy::Decision tell(const policy::Observation& observation, Clock::time_point now);
  void poll_unmoved(SamplingTools& tools, const policy::Tick& tick, std::size_t crowd);
  bool poll_perf(SamplingTools& tools, const policy::Tick& tick, Nanos cpu_since_poll);
  bool poll_activity(SamplingTools& tools, const policy::Tick& tick, Nanos cpu_since_poll,
                     Clock::time_point since);
  policy::Decision read_perf(SamplingTools& tools, bool ending);
  void close_perf();
  policy::Stopped::Place place_of(const TraceeRegisters& registers);

  Run& run_;
  Process& process_;
  const pid_t tid_;
  const SyscallRepair& repair_;
  ThreadProbe probe_;
  policy::ThreadPolicy policy_;
  SleepObserver sleeps_;
  PerfReader perf_;
  std::unique_ptr<WakeupEvent> wakeup_;
  std::optional<ThreadRecord> record_;
  std::optional<Interrupt> interrupt_;
  Schedule schedule_;  ///< The latest.
  SharedStack stopped_at_;
  StackHint hint_;
  std::pair<std::uint64_t, Nanos> faults_at_cpu_time_;
  bool recorded_ = false;
  bool job_stopped_ = false;
  bool wants_stop_ = false;
};

}  // namespace hpcsample::tracer
