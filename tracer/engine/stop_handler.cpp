#include "tracer/engine/stop_handler.hpp"

#include <thread>

#include "tracer/proc/procfs.hpp"

namespace hpcsample::tracer {

using StopKind = Stop::Kind;

namespace {

constexpr std::chrono::microseconds kSignalPause{50};
constexpr std::chrono::milliseconds kLongestWaitForSignal{2};

/// A thread that resumes takes any signal that waits for its process. The thread that the kernel
/// woke for it would then find none, and leave its call with an EINTR that we never see. The kernel
/// prefers the leader, but the signal may be this thread's own after all, so the wait is bounded.
void let_others_take_their_signals(const Task& task) {
  if (task.is_leader() || !task.tracee().would_take_shared_signal()) return;
  const Clock::time_point limit = Clock::now() + kLongestWaitForSignal;
  do {
    std::this_thread::sleep_for(kSignalPause);
  } while (Clock::now() < limit && task.tracee().would_take_shared_signal());
}

/// Whether the stop is for a SIGBUS that our interrupt may have caused.
bool is_fault_to_retry(Task& task, const Stop& stop, const TraceeRegisters& registers) {
  if (registers.syscall().number >= 0 || task.repair.active()) return false;
  if (stop.kind == StopKind::kPaused) task.fault_retry.note_interrupt(registers.pc());
  return stop.kind == StopKind::kSignal && stop.value == SIGBUS &&
         task.fault_retry.withholds(task.tracee().signal_info(), registers.pc());
}

}  // namespace

void StopHandler::handle(const Stop& stop) {
  if (stop.is_death()) return on_death(stop);
  if (stop.kind == StopKind::kExiting) {
    if (Task* task = roster_.find(stop.tid)) task->sampler.stop_counters();
    return Tracee(stop.tid).resume();
  }
  if (stop.kind == StopKind::kExec) {
    return roster_.on_exec(stop.tid, [this, stop](Task& task) { start_program(task, stop); });
  }
  Task* task = roster_.find(stop.tid);
  if (task == nullptr && stop.kind == StopKind::kPaused && may_start_at_once(stop.tid)) {
    Tracee(stop.tid).resume();
    roster_.admit_newborn(stop.tid);
    return;
  }
  if (task == nullptr || task->process->replaced) {
    task = roster_.admit_newborn(stop.tid);
    if (task == nullptr) return Tracee(stop.tid).resume();
    if (stop.kind == StopKind::kPaused) return resume(*task, stop);
  }
  if (task->unwanted) return let_go(*task, stop);
  if (stop.kind == StopKind::kSyscall) {
    // This stop has used up any interrupt, and is no place for a sample.
    if (!task->repair.active() && task->sampler.interrupt()) task->tracee().interrupt();
    task->repair.on_syscall_stop(task->caller());
    resume(*task, stop);
  } else {
    on_pause_or_signal(*task, stop);
  }
}

void StopHandler::start_program(Task& task, const Stop& exec) {
  if (task.unwanted) return let_go(task, exec);
  resume(task, exec);
  task.sampler.probe()
      .schedule();  // Opens its file now, rather than while a parent waits for its death.
}

/// A child of vfork does nothing but exec, so it cannot lock us out before we have opened its
/// files.
bool StopHandler::may_start_at_once(pid_t newborn) const {
  return !run_.hooks.watch_thread && Tracee(newborn).was_vforked();
}

void StopHandler::on_death(const Stop& stop) {
  const Task* task = roster_.find(stop.tid);
  if (task != nullptr) report(*task, stop);
  // A leader's death is reported last.
  const auto ended = task != nullptr && task->is_leader() ? task->process : nullptr;
  roster_.dismiss(stop.tid);  // A zombie's CPU time can still be read.
  if (ended && ended->meter) ended->meter->note_death();
  reap(stop.tid);
}

void StopHandler::report(const Task& task, const Stop& stop) const {
  if (run_.hooks.on_stop) run_.hooks.on_stop(task.pid(), stop);
}

void StopHandler::on_pause_or_signal(Task& task, const Stop& stop) {
  if (stop.kind == StopKind::kSpawned && !task.sampler.interrupt()) return resume(task, stop);
  const std::optional<TraceeRegisters> registers = task.tracee().registers(task.caller().reader());
  if (!registers) return;  // Killed meanwhile.
  task.repair.on_stop(*registers);
  if (is_fault_to_retry(task, stop, *registers)) {
    return on_pause_or_signal(task, {stop.tid, StopKind::kSignal, 0});
  }
  if (stop.kind != StopKind::kPaused || task.sampler.is_job_stopped()) report(task, stop);
  const bool job_stop = stop.kind == StopKind::kJobStopped;
  if (!job_stop) task.sampler.set_job_stopped(tools_, false);

  // Any stop answers an interrupt: the kernel drops the one that we asked for.
  const bool found_running = task.sampler.interrupt() && !task.sampler.interrupt()->of_sleeper;
  const bool was_repairing = task.repair.active();
  if (stop.kind != StopKind::kSpawned) {
    protect_syscall(task, stop, *registers, found_running && stop.kind == StopKind::kPaused);
  }
  if (!task.sampler.interrupt()) {
    if (job_stop || (task.repair.active() && !was_repairing))
      task.sampler.capture(tools_, *registers);
    if (job_stop) task.sampler.set_job_stopped(tools_, true);
    return resume(task, stop);
  }

  Sighting sighting = task.sampler.answer(tools_, *registers);
  // A busy thread that has moved to our own CPU is never found running: we wake before each tick.
  if (sighting.seen.on_cpu || sighting.interrupt.of_busy_thread) {
    placement_.observe(task, sighting, pace_.period());
    const bool free_to_go = stop.kind == StopKind::kPaused && !task.repair.follows_syscalls();
    if (free_to_go && sighting.interrupt.can_be_seized && hand_over(task, sighting)) return;
  }
  if (stop.kind == StopKind::kPaused) let_others_take_their_signals(task);
  // Read first: a thread resumed on our own CPU may run before we do again.
  sighting.resumed = Clock::now();
  resume(task, stop);
  pace_.add_cost(task.sampler.record(sighting, !job_stop && task.placement.stops_astray == 0));
  if (job_stop) task.sampler.set_job_stopped(tools_, true);
  if (task.sampler.perf().is_open()) placement_.follow_perf_sampled(task, sighting.resumed);
}

void StopHandler::protect_syscall(Task& task, const Stop& stop, const TraceeRegisters& registers,
                                  bool asked_for) {
  if (!task.repair.active() && !SyscallRepair::may_be_cut(registers)) return;
  bool real = stop.kind == StopKind::kJobStopped;
  if (real) task.repair.on_job_stop(registers);
  if (stop.kind == StopKind::kSignal) {
    const std::optional<TaskStatus> status = read_status(task.tid);
    real = !status || !status->discards(stop.value);
  }
  if (real) {
    task.repair.on_real_interruption(task.tracee(), registers);
  } else if (!task.repair.active()) {
    task.repair.on_disturbance(task.caller(), registers,
                               task.sampler.sleeps().history(task.tid, registers, !asked_for));
  }
}

void StopHandler::let_go(Task& task, const Stop& stop) {
  // TraceeRegisters set at the exec stop would lose the call's number to the exec's own result.
  if (task.exec_again && stop.kind == StopKind::kExec) return task.tracee().resume_to_syscall();
  if (task.exec_again) task.tracee().set_registers(*task.exec_again);
  if (task.tracee().detach(stop.kind == StopKind::kSignal ? stop.value : 0)) {
    roster_.dismiss(task.tid);
  }
}

bool StopHandler::hand_over(Task& task, Sighting& sighting) {
  const auto deliver = route_(task);
  if (!deliver) return false;
  sighting.resumed = Clock::now();
  task.sampler.record(sighting, false);
  deliver(roster_.send_off(task));
  return true;
}

void StopHandler::resume(Task& task, const Stop& stop) {
  if (stop.kind == StopKind::kJobStopped) return task.tracee().listen();
  const int signal = stop.kind == StopKind::kSignal ? stop.value : 0;
  if (!task.repair.follows_syscalls()) return task.tracee().resume(signal);
  if (task.repair.deadline()) with_deadline_.insert(task.tid);
  task.tracee().resume_to_syscall(signal);
}

void StopHandler::give_up_repairs() {
  for (const auto& [tid, task] : roster_.tasks()) {
    task->repair.give_up();
    with_deadline_.insert(tid);
  }
}

std::optional<Clock::time_point> StopHandler::enforce_deadlines(Clock::time_point now) {
  std::optional<Clock::time_point> next;
  std::erase_if(with_deadline_, [&](pid_t tid) {
    Task* task = roster_.find(tid);
    const auto deadline = task != nullptr ? task->repair.deadline() : std::nullopt;
    if (!deadline) return true;
    if (*deadline <= now) {
      task->repair.enforce_deadline(task->tracee());
      return true;
    }
    next = std::min(next.value_or(*deadline), *deadline);
    return false;
  });
  return next;
}

}  // namespace hpcsample::tracer
