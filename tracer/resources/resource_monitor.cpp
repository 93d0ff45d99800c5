#include "tracer/resources/resource_monitor.hpp"

#include <sys/prctl.h>

#include <algorithm>
#include <condition_variable>
#include <new>
#include <system_error>
#include <unordered_map>
#include <vector>

#include "tracer/proc/cpus.hpp"
#include "tracer/resources/epoch_time.hpp"

namespace hpcsample::tracer {
namespace {

/// So that a reading falls into the slice that it ends.
constexpr std::chrono::milliseconds kReadingLead{8};
/// In a long run there are still several readings a slice, so that a checkpoint is not far behind.
constexpr std::uint32_t kCoarsestReadingLevel = 5;
/// With very many processes, the readings take no more than this part of a CPU.
constexpr int kReadingOneIn = 100;
constexpr std::chrono::milliseconds kPatienceWithReading{250};

}  // namespace

struct ResourceMonitor::State {
  void run();
  void read_all();
  [[nodiscard]] Nanos time_to_next_reading(Nanos at_least) const;

  const std::uint64_t began = epoch_now();
  Budget descriptors{std::min(eighth_of_descriptors() / 2, 4096L)};
  std::mutex mutex;
  std::condition_variable changed;
  std::unordered_map<pid_t, std::weak_ptr<ResourceMeter>> meters;
  bool finishing = false;
  bool finished = false;
};

Nanos ResourceMonitor::State::time_to_next_reading(Nanos at_least) const {
  const std::uint64_t now = epoch_now();
  output::SliceGrid grid = output::SliceGrid::covering({began, now});
  grid = {.level = std::min(grid.level, kCoarsestReadingLevel)};
  const std::uint64_t lead = Nanos(kReadingLead).count();
  const std::uint64_t end = grid.span(grid.slice_at(now + at_least.count() + 2 * lead)).end;
  return Nanos(end - lead - now);
}

void ResourceMonitor::State::read_all() try {
  std::vector<std::weak_ptr<ResourceMeter>> all;
  {
    const std::lock_guard lock(mutex);
    std::erase_if(meters, [](const auto& entry) { return entry.second.expired(); });
    all.reserve(meters.size());
    for (const auto& entry : meters) all.push_back(entry.second);
  }
  for (const auto& weak : all) {
    if (const auto meter = weak.lock()) meter->read();
  }
} catch (const std::bad_alloc&) {
  return;  // The counters are totals, so the next reading makes up for this one.
}

void ResourceMonitor::State::run() {
  prctl(PR_SET_NAME, "hpcsample-usage");
  Nanos rest{};
  for (bool last = false; !last;) {
    {
      std::unique_lock lock(mutex);
      last = changed.wait_for(lock, time_to_next_reading(rest), [&] { return finishing; });
    }
    const Nanos before = own_cpu_time();
    read_all();
    rest = kReadingOneIn * (own_cpu_time() - before);
  }
  const std::lock_guard lock(mutex);
  finished = true;
  changed.notify_all();
}

ResourceMonitor::ResourceMonitor() : state_(std::make_shared<State>()) {}

void ResourceMonitor::start() try {
  thread_ = std::thread([state = state_] { state->run(); });
} catch (const std::system_error&) {
  return;
}

std::shared_ptr<ResourceMeter> ResourceMonitor::meter_for(pid_t pid, pid_t parent) {
  std::unique_lock lock(state_->mutex);
  const auto find = [&](pid_t id) {
    const auto entry = state_->meters.find(id);
    return entry != state_->meters.end() ? entry->second.lock() : nullptr;
  };
  std::shared_ptr<ResourceMeter> meter = find(pid);
  const std::shared_ptr<ResourceMeter> parents = find(parent);
  lock.unlock();
  if (meter && !meter->is_dead()) return meter;
  meter = std::make_shared<ResourceMeter>(pid, parents, state_->descriptors);
  lock.lock();
  state_->meters[pid] = meter;
  return meter;
}

void ResourceMonitor::finish() {
  if (!thread_.joinable()) return;
  std::unique_lock lock(state_->mutex);
  state_->finishing = true;
  state_->changed.notify_all();
  const bool finished =
      state_->changed.wait_for(lock, kPatienceWithReading, [&] { return state_->finished; });
  lock.unlock();
  finished ? thread_.join() : thread_.detach();
}

}  // namespace hpcsample::tracer
