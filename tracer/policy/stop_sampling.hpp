#pragma once

#include "tracer/policy/cpu_claims.hpp"

namespace hpcsample::tracer::policy {

/// Samples a thread by polling it at every tick, and interrupting it if it runs.
///
/// A poll stands for the wall time since the one before. A long sleeper is polled less often.
class StopSampling {
 public:
  struct Running {};
  struct AwaitingStop {
    Nanos interval{};  ///< What the stack will stand for, if the thread was on a CPU.
    Nanos period{};    ///< Of the ticks, at present.
    std::optional<Nanos> cpu_before;  ///< The thread's CPU time when that interval began.
  };
  struct Sleeping {
    StackRef stack;
    std::string_view syscall;
    std::uint64_t turns = 0;
    Clock::time_point since;
  };
  struct JobStopped {
    StackRef stack;
  };
  using State = std::variant<Running, AwaitingStop, Sleeping, JobStopped>;

  StopSampling(const Settings& settings, const Schedule& schedule, State state = Running{})
      : period_(settings.period),
        weighs_sleep_(settings.weighs_sleep),
        state_(std::move(state)),
        schedule_(schedule) {}

  Action on(const Unmoved& poll, Ledger& ledger);
  Action on(const Runnable& poll, Ledger& ledger);
  Action on(const Blocked& poll, Ledger& ledger);
  void on(const Stopped& stop, Ledger& ledger);
  void on(const JobStop& stop, Ledger& ledger);
  void on(JobContinued continued, Ledger& ledger);
  void settle(Ledger& ledger) { claims_.settle(ledger); }
  void end(const Schedule& last, Clock::time_point now, Ledger& ledger);

  [[nodiscard]] NextPoll next_poll() const { return {next_poll_}; }

 private:
  /// Returns for how much of that time the thread ran or waited to.
  Nanos pass_time(const Schedule& schedule, Clock::time_point now, Ledger& ledger);
  /// Accounts for what lies before the poll's own interval, and returns that interval.
  Nanos note_move(const Tick& tick, const Schedule& schedule, bool running, Ledger& ledger);
  void charge_ended_sleep(Nanos awake, Ledger& ledger) const;
  Action space_polls(const Unmoved& poll, const Sleeping& sleep);

  Nanos period_;
  bool weighs_sleep_;
  State state_;
  CpuClaims claims_;
  Schedule schedule_;
  Clock::time_point next_poll_;
  WeightedSample first_;  ///< If it stays the only sample, it also stands for what follows it.
  std::uint64_t moves_ = 0;
};

}  // namespace hpcsample::tracer::policy
