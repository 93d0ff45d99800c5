#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "tracer/engine/run.hpp"

namespace hpcsample::tracer {

class TracingThread;

/// All the tracing threads of a run. It starts with one, and grows to about one for each CPU on
/// which the program is busy. Call it with all signals blocked, as its threads inherit the mask.
class TracingPool {
 public:
  /// Throws Error.
  TracingPool(const RunOptions& options, ModuleLibrary& library, Hooks hooks,
              Scope scope = Scope::kProfile);
  /// Leaves without waiting for long repairs.
  ~TracingPool();

  /// Our own child, which has yet to exec the command. Throws Error.
  void seize_command(pid_t pid);
  /// A running process, its threads and its descendants. Throws Error if `pid` itself refuses.
  void seize_tree(pid_t pid);
  [[nodiscard]] bool traces(pid_t pid) const { return run_.registry.find(pid) != nullptr; }
  [[nodiscard]] bool has_let_go(pid_t pid) const { return run_.registry.was_released(pid); }
  [[nodiscard]] std::vector<output::ProcessInfo> processes() const {
    return run_.registry.processes();
  }

  /// Brings every thread's time up to date at the next tick.
  void catch_up();
  /// To be called about ten times a second while the tracing threads run.
  void break_deadlocks();
  [[nodiscard]] bool rate_was_lowered() const { return run_.rate_was_lowered; }

  /// Ends the sampling and waits until all of it is recorded, but for the helper no longer than
  /// `patience`.
  void leave(Nanos patience);
  /// False after leave() while a repaired call still needs us.
  [[nodiscard]] bool has_left() const;

 private:
  TracingThread* find_thread(int cpu, const TracingThread& from);
  TracingThread& add_thread();
  [[nodiscard]] std::vector<TracingThread*> threads() const;

  Run run_;
  mutable std::mutex mutex_;
  std::vector<std::unique_ptr<TracingThread>> threads_;
  std::size_t most_threads_;
  std::vector<pid_t> were_seizing_;
};

}  // namespace hpcsample::tracer
