#pragma once

#include "output/format/losses.hpp"
#include "tracer/engine/alarm.hpp"
#include "tracer/engine/process.hpp"
#include "tracer/options/options.hpp"
#include "tracer/perf/perf_access.hpp"
#include "tracer/proc/cpus.hpp"
#include "tracer/ptrace/stop.hpp"
#include "tracer/resources/resource_monitor.hpp"
#include "tracer/screening/screening.hpp"

namespace hpcsample::tracer {

/// How the tracing threads reach the rest of the program. They call these from their own threads,
/// at times with a thread held, so none may block.
struct Hooks {
  BeginProcess begin_process;
  Notify notify;
  /// Starts counting events on a thread, until the result is dropped. May be empty.
  std::function<std::shared_ptr<void>(pid_t, std::shared_ptr<AddressSpace>,
                                      output::ThreadRecorder&)>
      watch_thread;
  /// Signals, job stops and deaths, before the thread is resumed or reaped. May be empty.
  std::function<void(pid_t process, const Stop&)> on_stop;
  std::function<void(output::LossCause, std::string_view detail)> note_loss = [](auto, auto) {};
};

enum class Scope : std::uint8_t {
  kProfile,   ///< Descendants too, but not programs that tracing would harm.
  kSnapshot,  ///< Just the processes named, whatever they are: it is over in a moment.
};

/// What all the tracing threads of one run share.
struct Run {
  /// Tells the user what a verdict means for its program, and notes what goes unmeasured.
  void announce(const Verdict& verdict) const {
    screening.tell_once(verdict, hooks.notify);
    const std::string loss = verdict.as_loss();
    if (!loss.empty()) hooks.note_loss(output::LossCause::kUntraced, loss);
  }

  const RunOptions& options;
  ModuleLibrary& library;
  const Hooks hooks;
  const Scope scope = Scope::kProfile;

  const CpuSet own_cpus = affinity_of(0);
  Screening screening{options.skip};
  ResourceMonitor resources;
  Registry registry;
  IdleCpus idle_cpus;
  /// An open file of /proc holds a page of the kernel's.
  Budget descriptors{std::min(2 * eighth_of_descriptors(), 4096L)};
  PerfAccess perf{options.timers.use_perf_events && scope == Scope::kProfile, Alarm::signal(),
                  share_of_machine(own_cpus)};
  std::atomic<std::size_t> preempters = 0;
  std::atomic<bool> has_short_slice = false;
  std::atomic<bool> rate_was_lowered = false;
};

}  // namespace hpcsample::tracer
