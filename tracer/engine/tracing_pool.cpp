#include "tracer/engine/tracing_pool.hpp"

#include <algorithm>

#include "tracer/engine/tracing_thread.hpp"
#include "tracer/proc/procfs.hpp"

namespace hpcsample::tracer {

TracingPool::TracingPool(const RunOptions& options, ModuleLibrary& library, Hooks hooks,
                         Scope scope)
    : run_{options, library, std::move(hooks), scope},
      most_threads_(2 * run_.own_cpus.count() + 2) {
  add_thread();
  if (scope == Scope::kProfile) run_.resources.start();
}

TracingPool::~TracingPool() { leave({}); }

TracingThread& TracingPool::add_thread() {
  auto thread = std::make_unique<TracingThread>(
      run_, [this](int cpu, const TracingThread& from) { return find_thread(cpu, from); });
  return *threads_.emplace_back(std::move(thread));
}

std::vector<TracingThread*> TracingPool::threads() const {
  const std::lock_guard lock(mutex_);
  std::vector<TracingThread*> all(threads_.size());
  std::transform(threads_.begin(), threads_.end(), all.begin(),
                 [](auto& thread) { return thread.get(); });
  return all;
}

TracingThread* TracingPool::find_thread(int cpu, const TracingThread& from) {
  const std::lock_guard lock(mutex_);
  if (most_threads_ == 0) return nullptr;
  for (const int wanted : {cpu, -1}) {
    for (const auto& thread : threads_) {
      if (thread.get() == &from || thread->is_crowded() || thread->served_cpu() != wanted) continue;
      return thread->expect_handover(cpu) ? thread.get() : nullptr;
    }
  }
  if (threads_.size() >= most_threads_) return nullptr;
  try {
    TracingThread& thread = add_thread();
    return thread.expect_handover(cpu) ? &thread : nullptr;
  } catch (const Error&) {
    most_threads_ = threads_.size();  // Sampling from afar is better than none.
    return nullptr;
  }
}

void TracingPool::seize_command(pid_t pid) {
  threads().front()->call([pid](Roster& roster) { roster.seize_command(pid); });
}

void TracingPool::seize_tree(pid_t pid) {
  const Verdict verdict = screen_running_process(run_, pid);
  threads().front()->call([&](Roster& roster) { roster.seize_tree(pid, verdict); },
                          [this] { break_deadlocks(); });
}

void TracingPool::catch_up() {
  for (TracingThread* thread : threads()) thread->catch_up();
}

void TracingPool::break_deadlocks() {
  // A seize waits for an exec to finish, and the exec waits for its process's other threads to be
  // reaped. If those are the seizing tracing thread's own, someone else has to reap them.
  const std::vector<TracingThread*> all = threads();
  were_seizing_.resize(all.size());
  for (std::size_t index = 0; index < all.size(); ++index) {
    const pid_t pid = all[index]->seizing();
    if (std::exchange(were_seizing_[index], pid) != pid || pid == 0) continue;
    for (const pid_t tid : list_threads(pid)) {
      const auto status = read_status(tid);
      if (tid != pid && status && status->is_dead()) reap(tid);
    }
  }
}

void TracingPool::leave(Nanos patience) {
  {
    const std::lock_guard lock(mutex_);
    most_threads_ = 0;
  }
  run_.resources.finish();
  for (TracingThread* thread : threads()) thread->leave(patience);
  for (TracingThread* thread : threads()) {
    while (!thread->await_recorded()) break_deadlocks();
  }
}

bool TracingPool::has_left() const {
  const std::vector<TracingThread*> all = threads();
  return std::all_of(all.begin(), all.end(), [](const TracingThread* thread) {
    return thread->stage() == TracingThread::Stage::kGone;
  });
}

}  // namespace hpcsample::tracer
