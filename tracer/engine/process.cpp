#include "tracer/engine/process.hpp"

namespace hpcsample::tracer {

void Registry::add(pid_t tid, const std::shared_ptr<Process>& process) {
  const std::lock_guard lock(mutex_);
  tasks_.insert(tid);
  released_.erase(tid);
  Entry& entry = processes_[process->info.pid];
  if (entry.process != process) entry = {process};
  ++entry.tasks;
}

void Registry::remove(pid_t tid, const std::shared_ptr<Process>& process) {
  const std::lock_guard lock(mutex_);
  tasks_.extract(tid);
  const auto entry = processes_.find(process->info.pid);
  if (entry != processes_.end() && entry->second.process == process && --entry->second.tasks == 0) {
    processes_.erase(entry);
  }
}

void Registry::release(pid_t pid) {
  const std::lock_guard lock(mutex_);
  released_.insert(pid);
}

bool Registry::has_task(pid_t tid) const {
  const std::lock_guard lock(mutex_);
  return tasks_.contains(tid);
}

bool Registry::was_released(pid_t pid) const {
  const std::lock_guard lock(mutex_);
  return released_.contains(pid);
}

std::shared_ptr<Process> Registry::find(pid_t pid) const {
  const std::lock_guard lock(mutex_);
  const auto entry = processes_.find(pid);
  return entry != processes_.end() ? entry->second.process : nullptr;
}

std::vector<output::ProcessInfo> Registry::processes() const {
  const std::lock_guard lock(mutex_);
  std::vector<output::ProcessInfo> all;
  all.reserve(processes_.size());
  for (const auto& [pid, entry] : processes_) all.push_back(entry.process->info);
  return all;
}

}  // namespace hpcsample::tracer
