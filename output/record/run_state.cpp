#include "output/record/run_state.hpp"

#include <sys/utsname.h>

#include <algorithm>

namespace hpcsample::output {
namespace {

/// Of all threads together, 16 bytes each, before they force a checkpoint.
constexpr std::int64_t kMaxPendingTraceRecords = 1 << 18;
constexpr std::int64_t kFullTraceRecords = 4 * kMaxPendingTraceRecords;
/// The trees may pass their limit by half of it, but always by this much.
constexpr std::uint64_t kLeastTreeHeadroom = 32 << 20;

}  // namespace

void RunState::request(bool Requests::*what) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(requests_.*what, true)) return;
  if (!batching_ || requests_.checkpoint || requests_.stop) requested_.notify_one();
}

Requests RunState::await_requests(std::chrono::steady_clock::time_point not_before,
                                  std::chrono::steady_clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  const auto urgent = [&] { return requests_.checkpoint || requests_.stop; };
  batching_ = true;
  requested_.wait_until(lock, std::min(not_before, deadline), urgent);
  batching_ = false;
  requested_.wait_until(lock, deadline,
                        [&] { return urgent() || requests_.images || requests_.memory; });
  return std::exchange(requests_, {});
}

bool RunState::stop_requested() const {
  const std::lock_guard lock(mutex_);
  return requests_.stop;
}

void RunState::count_tree_bytes(std::int64_t change) {
  tree_bytes_ += change;
  if (change > 0 && trees_over_limit()) request(&Requests::memory);
}

void RunState::count_trace_records(std::int64_t change) {
  const std::int64_t count = trace_records_ += change;
  const bool remind = count % 1024 == 0;
  if (change > 0 && count >= kMaxPendingTraceRecords && remind) request(&Requests::memory);
}

bool RunState::trees_over_limit() const {
  return static_cast<std::uint64_t>(tree_bytes_.load()) > settings.memory_limit;
}

bool RunState::traces_over_limit() const { return trace_records_ >= kMaxPendingTraceRecords; }

bool RunState::trees_full() const {
  const auto bytes = static_cast<std::uint64_t>(tree_bytes_.load(std::memory_order_relaxed));
  return bytes > settings.memory_limit &&
         bytes - settings.memory_limit > std::max(settings.memory_limit / 2, kLeastTreeHeadroom);
}

bool RunState::traces_full() const { return trace_records_ >= kFullTraceRecords; }

std::string host_name() {
  utsname names{};
  return ::uname(&names) == 0 ? names.nodename : "";
}

std::uint64_t epoch_nanoseconds(std::chrono::system_clock::time_point time) {
  return std::chrono::duration_cast<std::chrono::nanoseconds>(time.time_since_epoch()).count();
}

}  // namespace hpcsample::output
