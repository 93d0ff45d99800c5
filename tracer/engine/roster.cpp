#include "tracer/engine/roster.hpp"

#include "tracer/proc/procfs.hpp"
#include "tracer/screening/exec_again.hpp"

namespace hpcsample::tracer {
namespace {

struct ExecVerdict {
  Verdict verdict;
  std::optional<TraceeRegisters> exec_again;
};

}  // namespace

std::string Roster::image_identity(pid_t tid) {
  return read_file(proc_path(tid, "auxv")).value_or("") + read_executable(tid);
}

Task* Roster::find(pid_t tid) const {
  const auto entry = tasks_.find(tid);
  return entry != tasks_.end() ? entry->second.get() : nullptr;
}

void Roster::give_meter(Process& process) {
  if (process.meter || run_.scope != Scope::kProfile) return;
  process.meter = run_.resources.meter_for(process.info.pid, process.info.parent);
}

Task& Roster::enrol(pid_t tid, const std::shared_ptr<Process>& process) {
  give_meter(*process);
  dismiss(tid);
  run_.registry.add(tid, process);
  return *(tasks_[tid] = std::make_unique<Task>(run_, tid, process));
}

void Roster::begin_recording(Task& task, const Origin& origin, bool at_once) {
  if (recording_) task.sampler.begin_recording(origin, at_once);
}

void Roster::end_recording(Task& task) {
  if (!task.sampler.is_recorded()) return;
  // A replaced leader's id now names the thread that made the exec.
  const bool replaced = task.is_leader() && task.process->replaced;
  task.sampler.end_recording(tools_, replaced ? std::nullopt : task.sampler.probe().schedule());
}

void Roster::dismiss(pid_t tid) {
  const auto entry = tasks_.extract(tid);
  if (entry.empty()) return;
  Task& task = *dismissed_.emplace_back(std::move(entry.mapped()));
  end_recording(task);
  run_.registry.remove(tid, task.process);
}

void Roster::tidy_up(Task& task) {
  if (task.is_leader() && task.process->replaced) return dismiss(task.tid);
  const auto status = read_status(task.tid);
  // Gone with no report to us, unless it is in the middle of an exec and has its leader's id now.
  if (!status && task.process->replaced) return dismiss(task.tid);
  if (status && status->is_dead()) end_recording(task);
}

void Roster::stop_recording() {
  recording_ = false;
  searches_.clear();
  for (const auto& [tid, task] : tasks_) end_recording(*task);
}

void Roster::dismiss_all() {
  requests_.abandon();
  while (!tasks_.empty()) dismiss(tasks_.begin()->first);
  bury();
}

ProcessPlacement Roster::place(const ProcessFacts& facts) const {
  return run_.options.place ? run_.options.place(facts) : ProcessPlacement{run_.options.rank};
}

std::shared_ptr<Process> Roster::describe(const ProcessFacts& facts, pid_t live_task, pid_t parent,
                                          std::optional<int> rank) {
  return std::make_shared<Process>(
      output::ProcessInfo{facts.pid, parent, facts.executable, read_arguments(live_task), rank},
      run_.library, live_task);
}

Task* Roster::admit_newborn(pid_t tid) {
  const auto status = read_status(tid);
  if (!status) return nullptr;
  const bool is_thread = status->process != tid;
  std::shared_ptr<Process> process =
      run_.registry.find(is_thread ? status->process : status->parent);
  if (!is_thread || !process) {
    output::ProcessInfo info;
    if (process) {
      info = process->info;
    } else {  // Its parent has already exited, as a daemon's does.
      const ProcessFacts facts{status->process, read_executable(tid), read_environment(tid)};
      info = {.executable = facts.executable,
              .arguments = read_arguments(tid),
              .rank = place(facts).rank};
    }
    info.pid = status->process;
    info.parent = status->parent;
    process = std::make_shared<Process>(std::move(info), run_.library, tid);
  }
  Task& task = enrol(tid, process);
  begin_recording(task, {Clock::now()}, is_thread);
  return &task;
}

void Roster::on_exec(pid_t pid, std::function<void(Task&)> screened) {
  const std::shared_ptr<Process> earlier = run_.registry.find(pid);
  if (earlier && earlier->meter) earlier->meter->note_exec();
  consume_exec_stop(pid);
  begin_image(pid, Tracee(pid).former_tid(), std::move(screened));
}

void Roster::begin_image(pid_t pid, pid_t former_tid, std::function<void(Task&)> screened) {
  Task* const before = find(former_tid);
  // If it was never polled between fork and exec, that moment is booked to the new program.
  const std::optional<Origin> unseen =
      before != nullptr ? before->sampler.withdraw() : std::nullopt;
  const Origin origin =
      unseen ? *unseen
             : Origin{Clock::now(),
                      ThreadProbe(pid, pid, run_.descriptors).schedule().value_or(Schedule{})};
  const pid_t parent = before != nullptr ? before->process->info.parent : 0;
  if (before != nullptr) {
    before->sampler.end_recording(tools_, origin.schedule);
    before->process->replaced = true;
    dismiss(former_tid);
  }
  dismiss(pid);

  ProcessFacts facts{pid, read_executable(pid), read_environment(pid)};
  const ProcessPlacement placement = place(facts);
  const std::shared_ptr<Process> process = describe(facts, pid, parent, placement.rank);
  // Until the verdict, it is a task without an account.
  const Task& enrolled = enrol(pid, process);
  const bool stopped = screened != nullptr;
  const auto conclude = [this, pid, origin, wanted = placement.traced,
                         image = std::weak_ptr(process),
                         screened = std::move(screened)](const ExecVerdict& found) {
    Task* task = find(pid);
    if (task == nullptr || task->process != image.lock()) return;
    if (wanted && found.verdict.traceable()) {
      run_.announce(found.verdict);
      begin_recording(*task, origin, true);
    } else {
      task->exec_again = found.exec_again;
      leave_untraced(*task, found.verdict, screened != nullptr);
    }
    if (screened) screened(*task);
  };
  if (run_.scope != Scope::kProfile || !placement.traced ||
      run_.screening.has_cleared(pid, facts.executable, facts.environment)) {
    return conclude({});
  }
  const auto registers = stopped ? enrolled.tracee().registers() : std::nullopt;
  auto judge = [screening = run_.screening, facts = std::move(facts), registers] {
    ExecVerdict found{
        screening.judge(proc_path(facts.pid, "exe"), facts.executable, facts.environment)};
    // With no_new_privs there is nothing to gain, and a seccomp filter might forbid the exec.
    if (found.verdict.reason == Verdict::Reason::kPrivileged && registers &&
        !read_status(facts.pid).value_or(TaskStatus{}).no_new_privileges) {
      found.exec_again = plan_exec_again(facts.pid, *registers);
      found.verdict.lost_privilege = !found.exec_again;
    }
    return found;
  };
  requests_.ask(process->info.executable, std::move(judge), conclude);
}

/// It stays a task without an account until it can be let go.
void Roster::leave_untraced(Task& task, Verdict verdict, bool stopped) {
  run_.registry.release(task.pid());
  if (verdict.reason == Verdict::Reason::kUnreadable) verdict.lost_privilege = stopped;
  run_.announce(verdict);
  task.unwanted = true;
  if (!stopped) task.tracee().interrupt();
}

std::optional<Handover> Roster::send_off(Task& task) {
  std::string image = image_identity(task.tid);
  if (!task.tracee().detach()) return std::nullopt;
  return Handover{std::move(tasks_.extract(task.tid).mapped()), std::move(image)};
}

Task* Roster::receive(Handover handover) {
  const pid_t tid = handover.task->tid;
  const pid_t pid = handover.task->pid();
  const int error = recording_ ? seize(pid, tid) : ESRCH;
  dismiss(tid);
  Task& task = *(tasks_[tid] = std::move(handover.task));
  task.placement.moved = Clock::now();
  const std::string image = image_identity(error == 0 ? tid : pid);
  const bool same_image = image == handover.image;
  if (error == 0 && !same_image && task.is_leader() && !read_arguments(tid).empty()) {
    begin_image(pid, tid, nullptr);
  } else if (error != 0) {
    // If it has exec'd, the search below finds it under its leader's id.
    if (!same_image && !read_arguments(pid).empty()) task.process->replaced = true;
    const bool replaced = task.process->replaced;
    dismiss(tid);
    if (!recording_ || !(replaced || run_.registry.find(pid))) return nullptr;
  }
  seize_threads(pid);
  seize_family({pid, tid});
  search_soon({pid, tid});
  return find(tid);
}

}  // namespace hpcsample::tracer
