#pragma once

#include <atomic>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "output/record/recorder.hpp"
#include "output/record/run_state.hpp"
#include "output/record/thread_profile.hpp"

namespace hpcsample::output {

/// What is in memory of one process image. Thread-safe, and never touches the disk.
class ProcessImage {
 public:
  ProcessImage(std::shared_ptr<RunState> run, ProcessInfo info);

  /// The handle for the samplers. The image ends with the last of it and its ThreadRecorders.
  static std::shared_ptr<ProcessRecorder> recorder_for(std::shared_ptr<ProcessImage> image);

  [[nodiscard]] const ProcessInfo& info() const { return info_; }
  [[nodiscard]] std::uint64_t start_time() const { return start_time_; }
  /// 0 while it has a recorder.
  [[nodiscard]] std::uint64_t end_time() const { return end_time_; }
  /// In order of creation. They live as long as the image.
  std::vector<ThreadProfile*> profiles();
  std::string take_log();

  ThreadProfile& begin_thread(const ThreadInfo& thread);
  void end_thread(ThreadProfile& profile);
  void add_usage(const ProcessUsage& usage);
  void log(const std::string& line);
  void end();

 private:
  ThreadProfile& profile_for(const ThreadInfo& thread);

  const std::shared_ptr<RunState> run_;
  const ProcessInfo info_;
  const std::uint64_t start_time_ = epoch_nanoseconds();
  const std::uint64_t run_start_ = run_->start_time(start_time_);
  std::atomic<std::uint64_t> end_time_ = 0;
  std::mutex mutex_;
  std::list<ThreadProfile> profiles_;
  ThreadProfile* main_ = nullptr;
  ThreadProfile* usage_keeper_ = nullptr;    // The profile that has what the process used.
  std::optional<ProcessUsage> early_usage_;  // From before its first thread.
  std::uint32_t next_number_ = 1;
  std::map<std::uint32_t, ThreadProfile*> vacant_;  // By number.
  std::string log_;
};

}  // namespace hpcsample::output
