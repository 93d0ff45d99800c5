// How running threads get onto a roster: seizing them, and searching for those that were missed.

#include "tracer/engine/roster.hpp"
#include "tracer/proc/procfs.hpp"
#include "tracer/proc/refusal.hpp"

namespace hpcsample::tracer {
namespace {

/// A clone that was under way when its caller was seized yields an untraced child, a little later.
constexpr std::array<std::chrono::milliseconds, 2> kSearchDelays{std::chrono::milliseconds(20),
                                                                 std::chrono::milliseconds(500)};

bool is_traced_by_us(const TaskStatus& status) {
  const auto tracer = status.tracer != 0 ? read_status(status.tracer) : std::nullopt;
  return tracer && tracer->process == getpid();
}

/// A program that is already running with privileges is closed to us, and the refusal says why.
bool keeps_its_secrets(const Verdict& verdict) {
  return verdict.reason == Verdict::Reason::kUnreadable ||
         verdict.reason == Verdict::Reason::kPrivileged;
}

}  // namespace

Verdict screen_running_process(const Run& run, pid_t pid) {
  if (run.scope != Scope::kProfile) return {};
  // A leader that has exited has no program any more.
  for (const pid_t tid : list_threads(pid)) {
    const auto status = read_status(tid);
    if (!status || status->is_dead()) continue;
    return run.screening.judge(proc_path(tid, "exe"), read_executable(tid), read_environment(tid));
  }
  return {};
}

int Roster::seize(pid_t pid, pid_t tid) {
  seizing_ = pid;
  // A counter's last samples can be unwound only while the mappings are there.
  const int error =
      Tracee(tid).seize(run_.hooks.watch_thread ? Tracee::Exits::kStop : Tracee::Exits::kPass);
  seizing_ = 0;
  return error;
}

void Roster::seize_command(pid_t pid) {
  if (const int error = seize(pid, pid)) throw explain_refusal(gather_refusal_facts(pid, error));
  const output::ProcessInfo info{.pid = pid, .parent = getpid()};
  const Task& task = enrol(pid, std::make_shared<Process>(info, run_.library, pid));
  if (task.process->meter) task.process->meter->begin_at_exec();
}

void Roster::seize_tree(pid_t pid, const Verdict& verdict) {
  if (const int error = seize_threads(pid, &verdict)) {
    throw explain_refusal(gather_refusal_facts(pid, error));
  }
  seize_family({pid});
  search_soon({pid});
}

int Roster::seize_threads(pid_t pid, const Verdict* verdict) {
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
        ours = true;  // Born traced, and about to report to its creator's tracing thread.
        continue;
      }
      if (refusal == ESRCH) refusal = EPERM;
      if (status->is_dead() || status->tracer != 0) continue;
      if (!process) {
        ProcessFacts facts{pid, read_executable(tid), read_environment(tid)};
        const ProcessPlacement placement = place(facts);
        if (placement.traced && verdict == nullptr) {
          screen_then_seize(std::move(facts), tid, status->parent);
          return EINPROGRESS;
        }
        if (placement.traced && keeps_its_secrets(*verdict)) return EPERM;
        if (placement.traced) run_.announce(*verdict);
        if (!placement.traced || !verdict->traceable()) {
          run_.registry.release(pid);
          return 0;
        }
        process = describe(facts, tid, status->parent, placement.rank);
        give_meter(*process);
        if (process->meter && !ours) process->meter->begin_now();
      }
      // Read first, so that all that it does once it is traced is counted.
      const Clock::time_point began = Clock::now();
      const std::optional<Schedule> schedule = ThreadProbe(pid, tid, run_.descriptors).schedule();
      if (const int error = seize(pid, tid)) {
        refusal = error;
        continue;
      }
      begin_recording(enrol(tid, process), {began, schedule.value_or(Schedule{})}, true);
      ours = found_more = true;
    }
  }
  return ours ? 0 : refusal;
}

void Roster::screen_then_seize(ProcessFacts facts, pid_t live_task, pid_t parent) {
  const pid_t pid = facts.pid;
  if (!being_screened_.insert(pid).second) return;
  const std::string path = facts.executable;
  auto judge = [screening = run_.screening, scope = run_.scope, facts = std::move(facts),
                live_task] {
    if (scope != Scope::kProfile) return Verdict{};
    return screening.judge(proc_path(live_task, "exe"), facts.executable, facts.environment);
  };
  auto conclude = [this, pid, live_task, parent,
                   image = image_identity(live_task)](const Verdict& verdict) {
    being_screened_.erase(pid);
    const auto status = recording_ ? read_status(pid) : std::nullopt;
    const bool same_image = image_identity(live_task) == image;
    // With another program and another parent, the id may be a stranger's.
    if (!status || (!same_image && status->parent != parent)) return;
    if (seize_descendant(pid, same_image ? &verdict : nullptr)) seize_family({pid});
  };
  requests_.ask(path, std::move(judge), std::move(conclude));
}

bool Roster::seize_descendant(pid_t pid, const Verdict* verdict) {
  const int error = seize_threads(pid, verdict);
  if (error == EINPROGRESS || run_.registry.was_released(pid)) return false;
  if (error == 0) {
    search_soon({pid});
    return true;
  }
  const RefusalFacts facts = gather_refusal_facts(pid, error);
  if (!facts.target || facts.target->is_dead() || is_traced_by_us(*facts.target)) return false;
  run_.hooks.notify(explain_refusal(facts).what());
  run_.hooks.note_loss(output::LossCause::kUntraced, facts.target->name + " (ptrace was refused)");
  run_.registry.release(pid);
  return true;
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
    if (!seize_descendant(pid)) continue;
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

bool Roster::search_for_latecomers(Clock::time_point now) {
  const std::size_t before = tasks_.size();
  while (!searches_.empty() && searches_.begin()->first <= now) {
    const Search search = searches_.extract(searches_.begin()).mapped();
    // Once it is gone, its id may be a stranger's.
    if (!run_.registry.find(search.pid)) continue;
    seize_threads(search.pid);
    seize_family(search);
  }
  return tasks_.size() != before;
}

}  // namespace hpcsample::tracer
