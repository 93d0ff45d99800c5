#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

/// A live view may run on another host than the job, so it asks for frequent checkpoints through
/// the measurement directory: it keeps rewriting one small file. No clocks are compared.
namespace hpcsample::output {

/// The viewer's side. The file goes with it.
class LiveRequest {
 public:
  explicit LiveRequest(const std::string& directory);
  LiveRequest(const LiveRequest&) = delete;
  ~LiveRequest();

  /// About once a second. False if the directory cannot be written.
  bool renew();

 private:
  const std::string path_;
  std::uint64_t renewals_ = 0;
};

/// A sampler's side, for its writer's thread.
class LiveWatch {
 public:
  using Clock = std::chrono::steady_clock;

  /// The higher the rank, the less often it reads the file, so that a job of any size makes no more
  /// than some hundred requests a second.
  LiveWatch(int directory_fd, int rank, Clock::time_point now);

  [[nodiscard]] Clock::time_point due() const { return due_; }
  /// Whether someone watches, and a checkpoint is due for their sake.
  bool wants_checkpoint(Clock::time_point now);
  /// Such checkpoints get no more than a fifth of the writer's time.
  void note_checkpoint(Clock::time_point began, Clock::time_point ended);

 private:
  const int directory_fd_;
  const Clock::duration idle_interval_;
  Clock::time_point due_;
  std::optional<Clock::time_point> renewed_;
  std::string content_;
};

}  // namespace hpcsample::output
