#include "tracer/engine/tracing_pool.hpp"

#include <algorithm>

#include "tracer/engine/tracing_thread.hpp"
#include "tracer/proc/procfs.hpp"

namespace hpcsample::tracer {

TracingPool::TracingPool(const RunOptions& options, ModuleLibrary& library, Hooks hooks,
                         Scope scope)
    : run_{options, library, std::move(hooks), scope}, most_lanes_(2 * run_.own_cpus.count() + 2) {
  add_lane();
}

TracingPool::~TracingPool() { leave({}); }

TracingThread& TracingPool::add_lane() {
  auto lane = std::make_unique<TracingThread>(
      run_, [this](int cpu, const TracingThread& from) { return find_lane(cpu, from); });
  return *lanes_.emplace_back(std::move(lane));
}

std::vector<TracingThread*> TracingPool::lanes() const {
  const std::lock_guard lock(mutex_);
  std::vector<TracingThread*> all(lanes_.size());
  std::transform(lanes_.begin(), lanes_.end(), all.begin(), [](auto& lane) { return lane.get(); });
  return all;
}

TracingThread* TracingPool::find_lane(int cpu, const TracingThread& from) {
  const std::lock_guard lock(mutex_);
  if (most_lanes_ == 0) return nullptr;
  for (const int wanted : {cpu, -1}) {
    for (const auto& lane : lanes_) {
      if (lane.get() == &from || lane->is_crowded() || lane->served_cpu() != wanted) continue;
      return lane->expect_traveller(cpu) ? lane.get() : nullptr;
    }
  }
  if (lanes_.size() >= most_lanes_) return nullptr;
  try {
    TracingThread& lane = add_lane();
    return lane.expect_traveller(cpu) ? &lane : nullptr;
  } catch (const Error&) {
    most_lanes_ = lanes_.size();  // Sampling from afar is better than none.
    return nullptr;
  }
}

void TracingPool::seize_command(pid_t pid) {
  lanes().front()->call([pid](Roster& roster) { roster.seize_command(pid); });
}

void TracingPool::seize_tree(pid_t pid) {
  const Verdict verdict = screen_running_process(run_, pid);
  lanes().front()->call([&](Roster& roster) { roster.seize_tree(pid, verdict); },
                        [this] { break_deadlocks(); });
}

void TracingPool::catch_up() {
  for (TracingThread* lane : lanes()) lane->catch_up();
}

void TracingPool::break_deadlocks() {
  // A seize waits for an exec to finish, and the exec waits for its process's other threads to be
  // reaped. If those are the seizing lane's own, someone else has to reap them.
  const std::vector<TracingThread*> all = lanes();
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
    most_lanes_ = 0;
  }
  for (TracingThread* lane : lanes()) lane->leave(patience);
  for (TracingThread* lane : lanes()) {
    while (!lane->await_recorded()) break_deadlocks();
  }
}

bool TracingPool::has_left() const {
  const std::vector<TracingThread*> all = lanes();
  return std::all_of(all.begin(), all.end(), [](const TracingThread* lane) {
    return lane->stage() == TracingThread::Stage::kGone;
  });
}

}  // namespace hpcsample::tracer
