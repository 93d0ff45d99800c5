#include "tracer/sampling/roster.hpp"

#include "fnbounds/base/text.hpp"
#include "tracer/proc/procfs.hpp"
#include "tracer/proc/refusal.hpp"
#include "tracer/screening/exec_again.hpp"

namespace hpcsample::tracer {
namespace {

/// A clone that was under way when its caller was seized yields an untraced child, a little later.
constexpr std::array<std::chrono::milliseconds, 2> kSearchDelays{std::chrono::milliseconds(20),
                                                                 std::chrono::milliseconds(500)};

std::string image_identity(pid_t tid) {
  return read_file(proc_path(tid, "auxv")).value_or("") + read_executable(tid);
}

bool is_traced_by_us(const TaskStatus& status) {
  const auto tracer = status.tracer != 0 ? read_status(status.tracer) : std::nullopt;
  return tracer && tracer->process == getpid();
}

}  // namespace

Task* Roster::find(pid_t tid) const {
  const auto entry = tasks_.find(tid);
  return entry != tasks_.end() ? entry->second.get() : nullptr;
}

int Roster::seize(pid_t pid, pid_t tid) {
  seizing_ = pid;
  const int error = Tracee(tid).seize();
  seizing_ = 0;
  return error;
}

Task& Roster::enrol(pid_t tid, const std::shared_ptr<Process>& process) {
  dismiss(tid);
  run_.registry.add(tid, process);
  Task& task = *(tasks_[tid] = std::make_unique<Task>(tid, process, run_.descriptors));
  task.last_look = Clock::now();
  return task;
}

void Roster::begin_recording(Task& task, bool at_once) {
  if (recording_) sampler_.begin(task, at_once);
}

void Roster::dismiss(pid_t tid) {
  const auto entry = tasks_.extract(tid);
  if (entry.empty()) return;
  Task& task = *entry.mapped();
  // A replaced leader's id now names the thread that made the exec.
  const bool readable = task.recorded && !(task.is_leader() && task.process->replaced);
  sampler_.end(task, readable ? task.probe.schedule() : std::nullopt);
  run_.registry.remove(tid, task.process);
}

void Roster::tidy_up(Task& task) {
  if (task.is_leader() && task.process->replaced) return dismiss(task.tid);
  const auto status = read_status(task.tid);
  // Gone with no report to us, unless it is in the middle of an exec and has its leader's id now.
  if (!status && task.process->replaced) return dismiss(task.tid);
  if (status && status->is_dead()) sampler_.end(task, task.probe.schedule());
}

void Roster::stop_recording() {
  recording_ = false;
  searches_.clear();
  for (const auto& [tid, task] : tasks_) {
    const bool replaced = task->is_leader() && task->process->replaced;
    sampler_.end(*task, replaced ? std::nullopt : task->probe.schedule());
  }
}

void Roster::dismiss_all() {
  while (!tasks_.empty()) dismiss(tasks_.begin()->first);
}

std::shared_ptr<Process> Roster::describe(pid_t pid, pid_t live_task, pid_t parent,
                                          Verdict& verdict) {
  const ProcessFacts facts{pid, read_executable(live_task), read_environment(live_task)};
  const ProcessPlacement placement =
      run_.options.place ? run_.options.place(facts) : ProcessPlacement{run_.options.rank};
  if (run_.scope == Scope::kProfile && placement.traced) {
    verdict = run_.screen.judge(proc_path(live_task, "exe"), facts.executable, facts.environment);
  }
  if (!placement.traced || !verdict.traceable()) return nullptr;
  return std::make_shared<Process>(
      output::ProcessInfo{pid, parent, facts.executable, read_arguments(live_task), placement.rank},
      run_.library, live_task);
}

void Roster::seize_command(pid_t pid) {
  if (const int error = seize(pid, pid)) throw explain_refusal(gather_refusal_facts(pid, error));
  const output::ProcessInfo info{.pid = pid, .parent = getpid()};
  enrol(pid, std::make_shared<Process>(info, run_.library, pid));
}

void Roster::seize_tree(pid_t pid) {
  if (const int error = seize_threads(pid)) throw explain_refusal(gather_refusal_facts(pid, error));
  seize_family({pid});
  search_soon({pid});
}

int Roster::seize_threads(pid_t pid) {
  if (pid == getpid()) return EPERM;
  std::shared_ptr<Process> process = run_.registry.find(pid);
  if (process && process->replaced) process.reset();
  bool ours = process != nullptr;
  int refusal = ESRCH;
  for (bool found_more = true; found_more;) {
    found_more = false;
    for (const pid_t tid : list_threads(pid)) {
      if (run_.registry.was_released(pid)) return 0;
      const auto status = run_.registry.has_task(tid) ? std::nullopt : read_status(tid);
      if (!status) continue;
      if (is_traced_by_us(*status)) {
        ours = true;  // Born traced, and about to report to its creator's lane.
        continue;
      }
      if (refusal == ESRCH) refusal = EPERM;
      if (status->is_dead() || status->tracer != 0) continue;
      if (!process) {
        Verdict verdict;
        process = describe(pid, tid, status->parent, verdict);
        if (!process) {
          // One that is already running keeps its secrets, and the refusal says why.
          if (verdict.reason == Verdict::Reason::kUnreadable ||
              verdict.reason == Verdict::Reason::kPrivileged) {
            return EPERM;
          }
          run_.screen.tell_once(verdict, run_.hooks.notify);
          run_.registry.release(pid);
          return 0;
        }
      }
      if (const int error = seize(pid, tid)) {
        refusal = error;
        continue;
      }
      Task& task = enrol(tid, process);
      task.schedule = task.probe.schedule().value_or(Schedule{});
      begin_recording(task, true);
      ours = found_more = true;
    }
  }
  return ours ? 0 : refusal;
}

void Roster::seize_family(const Search& search) {
  if (run_.scope == Scope::kSnapshot || run_.registry.was_released(search.pid)) return;
  std::vector<pid_t> waiting = search.parent_thread != 0
                                   ? list_children(search.pid, search.parent_thread)
                                   : list_children(search.pid);
  while (!waiting.empty()) {
    const pid_t pid = waiting.back();
    waiting.pop_back();
    if (pid == getpid() || run_.registry.find(pid) || run_.registry.was_released(pid)) continue;
    if (const int error = seize_threads(pid)) {
      const RefusalFacts facts = gather_refusal_facts(pid, error);
      if (!facts.target || facts.target->is_dead() || is_traced_by_us(*facts.target)) continue;
      run_.hooks.notify(explain_refusal(facts).what());
      run_.registry.release(pid);
    } else if (run_.registry.was_released(pid)) {
      continue;
    } else {
      search_soon({pid});
    }
    for (const pid_t child : list_children(pid)) waiting.push_back(child);
  }
}

void Roster::search_soon(const Search& search) {
  for (const auto delay : kSearchDelays) searches_.emplace(Clock::now() + delay, search);
}

std::optional<Clock::time_point> Roster::next_search() const {
  if (searches_.empty()) return std::nullopt;
  return searches_.begin()->first;
}

void Roster::search_for_latecomers(Clock::time_point now) {
  while (!searches_.empty() && searches_.begin()->first <= now) {
    const Search search = searches_.extract(searches_.begin()).mapped();
    // Once it is gone, its id may be a stranger's.
    if (!run_.registry.find(search.pid)) continue;
    seize_threads(search.pid);
    seize_family(search);
  }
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
              .rank = run_.options.place ? run_.options.place(facts).rank : run_.options.rank};
    }
    info.pid = status->process;
    info.parent = status->parent;
    process = std::make_shared<Process>(std::move(info), run_.library, tid);
  }
  Task& task = enrol(tid, process);
  begin_recording(task, is_thread);
  return &task;
}

Task& Roster::on_exec(pid_t pid) {
  consume_exec_stop(pid);
  return begin_image(pid, Tracee(pid).former_tid(), true);
}

Task& Roster::begin_image(pid_t pid, pid_t former_tid, bool stopped) {
  const Schedule schedule = ThreadProbe(pid, pid, run_.descriptors).schedule().value_or(Schedule{});
  Schedule counted_from = schedule;
  Clock::time_point began = Clock::now();
  pid_t parent = 0;
  if (Task* before = find(former_tid)) {
    parent = before->process->info.parent;
    if (before->recorded && !before->account) {
      // Never looked at between fork and exec: that moment is booked to the new program.
      counted_from = before->schedule;
      began = before->last_look;
      before->recorded = false;
    }
    sampler_.end(*before, schedule);
    before->process->replaced = true;
    dismiss(former_tid);
  }
  dismiss(pid);

  const Tracee tracee(pid);
  const std::optional<Registers> registers = stopped ? tracee.registers() : std::nullopt;
  Verdict verdict;
  std::shared_ptr<Process> process = describe(pid, pid, parent, verdict);
  if (process) {
    Task& task = enrol(pid, process);
    task.last_look = began;
    task.schedule = counted_from;
    begin_recording(task, true);
    return task;
  }
  // Kept as a task without an account until it can be let go.
  process = std::make_shared<Process>(output::ProcessInfo{.pid = pid}, run_.library, pid);
  Task& task = enrol(pid, process);
  run_.registry.release(pid);
  if (verdict.reason == Verdict::Reason::kPrivileged && registers) {
    task.exec_again = plan_exec_again(task.caller(), *registers);
    verdict.lost_privilege = !task.exec_again;
  }
  if (verdict.reason == Verdict::Reason::kUnreadable) verdict.lost_privilege = stopped;
  run_.screen.tell_once(verdict, run_.hooks.notify);
  task.unwanted = true;
  if (!stopped) task.tracee().interrupt();
  return task;
}

std::optional<Traveller> Roster::send_off(Task& task) {
  std::string image = image_identity(task.tid);
  if (!task.tracee().detach()) return std::nullopt;
  return Traveller{std::move(tasks_.extract(task.tid).mapped()), std::move(image)};
}

Task* Roster::receive(Traveller traveller) {
  const pid_t tid = traveller.task->tid;
  const pid_t pid = traveller.task->pid();
  const int error = recording_ ? seize(pid, tid) : ESRCH;
  dismiss(tid);
  Task& task = *(tasks_[tid] = std::move(traveller.task));
  task.moved = Clock::now();
  const std::string image = image_identity(error == 0 ? tid : pid);
  const bool same_image = image == traveller.image;
  if (error == 0 && !same_image && task.is_leader() && !read_arguments(tid).empty()) {
    begin_image(pid, tid, false);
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
