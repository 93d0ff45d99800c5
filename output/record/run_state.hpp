#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "output/record/loss_account.hpp"
#include "output/record/settings.hpp"

namespace hpcsample::output {

/// What the writer's thread is asked to do.
struct Requests {
  bool images = false;  ///< Some began or ended.
  bool memory = false;  ///< Trees or traces have passed their limit.
  bool checkpoint = false;
  bool stop = false;
};

/// What the recorders of one run share with its writer. The writer holds its lock only to wait.
class RunState {
 public:
  RunState(RecordSettings record_settings, std::vector<MetricSpec> metric_specs)
      : settings(std::move(record_settings)), metrics(std::move(metric_specs)) {}

  void request(bool Requests::*what);
  /// Waits for a request. Those that can wait do so until `not_before`, so that they come in
  /// batches.
  Requests await_requests(std::chrono::steady_clock::time_point not_before,
                          std::chrono::steady_clock::time_point deadline);

  [[nodiscard]] bool stop_requested() const;

  void count_tree_bytes(std::int64_t change);
  void count_trace_records(std::int64_t change);
  [[nodiscard]] bool trees_over_limit() const;
  [[nodiscard]] bool traces_over_limit() const;
  /// Far over the limit, because the writer does not get on: they must not grow any more.
  [[nodiscard]] bool trees_full() const;
  [[nodiscard]] bool traces_full() const;

  /// When the first process image began, or else `now`. Slices of time count from there.
  std::uint64_t start_time(std::uint64_t now) {
    std::uint64_t earlier = 0;
    return start_time_.compare_exchange_strong(earlier, now) ? now : earlier;
  }

  const RecordSettings settings;
  const std::vector<MetricSpec> metrics;
  LossAccount losses;

 private:
  std::atomic<std::uint64_t> start_time_ = 0;
  std::atomic<std::int64_t> tree_bytes_ = 0;
  std::atomic<std::int64_t> trace_records_ = 0;
  mutable std::mutex mutex_;
  std::condition_variable requested_;
  Requests requests_;
  bool batching_ = false;
};

std::string host_name();

std::uint64_t epoch_nanoseconds(
    std::chrono::system_clock::time_point time = std::chrono::system_clock::now());

}  // namespace hpcsample::output
