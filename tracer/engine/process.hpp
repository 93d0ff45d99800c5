#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "output/record/recorder.hpp"
#include "tracer/capture/address_space.hpp"
#include "tracer/proc/thread_probe.hpp"
#include "tracer/resources/resource_meter.hpp"

namespace hpcsample::tracer {

using BeginProcess =
    std::function<std::shared_ptr<output::ProcessRecorder>(const output::ProcessInfo&)>;

/// One process image. Its threads may be spread over several tracing threads.
struct Process {
  Process(output::ProcessInfo facts, ModuleLibrary& library, pid_t live_task)
      : info(std::move(facts)),
        space(std::make_shared<AddressSpace>(library, info.pid, live_task)) {}

  /// Begun on first use, so that the moment between a fork and its exec leaves no files.
  output::ProcessRecorder& recorder(const BeginProcess& begin) {
    std::call_once(begun_, [&] {
      recorder_ = begin(info);
      if (meter && !replaced) meter->record_into(recorder_);
    });
    return *recorder_;
  }

  const output::ProcessInfo info;
  const std::shared_ptr<AddressSpace> space;
  std::shared_ptr<ResourceMeter> meter;  ///< Set before its first task. Null in a snapshot.
  std::atomic<bool> replaced = false;  ///< By an exec, which may take its leader without a report.
  std::atomic<int> threads_born = 0;   ///< Not counting the leader.
  std::atomic<Nanos::rep> cpu_seen = 0;  ///< Summed over the polls of all its threads.
  /// Until then, only `cpu_seen` tells when some sleeper wakes, so it must not lag behind.
  std::atomic<Clock::time_point> clock_needed_until{};

 private:
  std::once_flag begun_;
  std::shared_ptr<output::ProcessRecorder> recorder_;
};

/// Who is traced by any tracing thread, and who was let go on purpose. Thread-safe.
class Registry {
 public:
  void add(pid_t tid, const std::shared_ptr<Process>& process);
  void remove(pid_t tid, const std::shared_ptr<Process>& process);
  void release(pid_t pid);

  [[nodiscard]] bool has_task(pid_t tid) const;
  [[nodiscard]] bool was_released(pid_t pid) const;
  [[nodiscard]] std::shared_ptr<Process> find(pid_t pid) const;
  [[nodiscard]] std::vector<output::ProcessInfo> processes() const;

 private:
  struct Entry {
    std::shared_ptr<Process> process;
    std::size_t tasks = 0;
  };

  mutable std::mutex mutex_;
  /// An id counts twice while a tracing thread still holds the leader that an exec has replaced.
  std::unordered_multiset<pid_t> tasks_;
  std::unordered_map<pid_t, Entry> processes_;
  std::unordered_set<pid_t> released_;
};

}  // namespace hpcsample::tracer
