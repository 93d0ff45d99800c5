#pragma once

#include <functional>
#include <unordered_set>

#include "tracer/engine/cpu_placement.hpp"
#include "tracer/engine/roster.hpp"

namespace hpcsample::tracer {

/// Answers each stop of a tracing thread's threads: takes the sample, repairs the call, passes the
/// signal on.
class StopHandler {
 public:
  /// Returns where a busy thread would be better served, or null to keep it.
  using Route = std::function<std::function<void(std::optional<Handover>)>(const Task&)>;

  StopHandler(Run& run, Roster& roster, SamplingTools& tools, CpuPlacement& placement,
              policy::Pace& pace, Route route)
      : run_(run),
        roster_(roster),
        tools_(tools),
        placement_(placement),
        pace_(pace),
        route_(std::move(route)) {}

  void handle(const Stop& stop);

  /// Ends the repaired waits whose time is up, and returns when the next will be.
  std::optional<Clock::time_point> enforce_deadlines(Clock::time_point now);
  void give_up_repairs();

 private:
  [[nodiscard]] bool may_start_at_once(pid_t newborn) const;
  void start_program(Task& task, const Stop& exec);
  void on_death(const Stop& stop);
  void on_pause_or_signal(Task& task, const Stop& stop);
  void protect_syscall(Task& task, const Stop& stop, const TraceeRegisters& registers,
                       bool asked_for);
  void let_go(Task& task, const Stop& stop);
  bool hand_over(Task& task, Sighting& sighting);
  void resume(Task& task, const Stop& stop);
  void report(const Task& task, const Stop& stop) const;

  Run& run_;
  Roster& roster_;
  SamplingTools& tools_;
  CpuPlacement& placement_;
  policy::Pace& pace_;
  Route route_;
  std::unordered_set<pid_t> with_deadline_;
};

}  // namespace hpcsample::tracer
