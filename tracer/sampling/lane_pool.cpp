#include "tracer/sampling/lane_pool.hpp"

#include <algorithm>

#include "tracer/proc/procfs.hpp"
#include "tracer/sampling/lane.hpp"

namespace hpcsample::tracer {

LanePool::LanePool(const RunOptions& options, ModuleLibrary& library, Hooks hooks, Scope scope)
    : run_{options, library, std::move(hooks), scope}, most_lanes_(2 * run_.own_cpus.count() + 2) {
  add_lane();
}

LanePool::~LanePool() { leave({}); }

Lane& LanePool::add_lane() {
  auto lane = std::make_unique<Lane>(
      run_, [this](int cpu, const Lane& from) { return find_lane(cpu, from); });
  return *lanes_.emplace_back(std::move(lane));
}

std::vector<Lane*> LanePool::lanes() const {
  const std::lock_guard lock(mutex_);
  std::vector<Lane*> all(lanes_.size());
  std::transform(lanes_.begin(), lanes_.end(), all.begin(), [](auto& lane) { return lane.get(); });
  return all;
}

Lane* LanePool::find_lane(int cpu, const Lane& from) {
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
    Lane& lane = add_lane();
    return lane.expect_traveller(cpu) ? &lane : nullptr;
  } catch (const Error&) {
    most_lanes_ = lanes_.size();  // Sampling from afar is better than none.
    return nullptr;
  }
}

void LanePool::seize_command(pid_t pid) {
  lanes().front()->call([pid](Roster& roster) { roster.seize_command(pid); });
}

void LanePool::seize_tree(pid_t pid) {
  lanes().front()->call([pid](Roster& roster) { roster.seize_tree(pid); },
                        [this] { break_deadlocks(); });
}

void LanePool::catch_up() {
  for (Lane* lane : lanes()) lane->catch_up();
}

void LanePool::break_deadlocks() {
  // A seize waits for an exec to finish, and the exec waits for its process's other threads to be
  // reaped. If those are the seizing lane's own, someone else has to reap them.
  const std::vector<Lane*> all = lanes();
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

void LanePool::leave(Nanos patience) {
  {
    const std::lock_guard lock(mutex_);
    most_lanes_ = 0;
  }
  for (Lane* lane : lanes()) lane->leave(patience);
  for (Lane* lane : lanes()) {
    while (!lane->await_recorded()) break_deadlocks();
  }
}

bool LanePool::has_left() const {
  const std::vector<Lane*> all = lanes();
  return std::all_of(all.begin(), all.end(),
                     [](const Lane* lane) { return lane->stage() == Lane::Stage::kGone; });
}

}  // namespace hpcsample::tracer
