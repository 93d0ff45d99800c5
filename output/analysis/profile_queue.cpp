#include "output/analysis/profile_queue.hpp"

#include <algorithm>
#include <system_error>

#include "output/analysis/clock_events.hpp"
#include "output/format/reader.hpp"

namespace hpcsample::report {
namespace {

output::Profile read_for_report(const std::string& path) {
  return with_clocks_in_seconds(output::read_profile(path));
}

}  // namespace

ProfileQueue::ProfileQueue(std::span<const ProfileFile> files, std::size_t readers)
    : files_(files) {
  window_.resize(8 * readers);
  try {
    while (readers_.size() < std::min(readers, files.size() / 2)) {
      readers_.emplace_back([this] { read_ahead(); });
    }
  } catch (const std::system_error&) {
    // Login nodes limit threads. Fewer will do, and so will none.
  }
}

ProfileQueue::~ProfileQueue() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  room_.notify_all();
}

output::Profile ProfileQueue::take() {
  if (readers_.empty()) return read_for_report(files_[taken_++].path);
  std::unique_lock lock(mutex_);
  ready_.wait(lock, [this] { return started_ > taken_; });
  std::future<output::Profile> result = std::move(window_[taken_++ % window_.size()]);
  const bool half_empty = 2 * (started_ - taken_) <= window_.size();
  lock.unlock();
  if (half_empty) room_.notify_all();  // Waking a reader for each file costs as much as reading it.
  return result.get();
}

void ProfileQueue::read_ahead() {
  for (;;) {
    std::unique_lock lock(mutex_);
    room_.wait(lock, [this] { return stopping_ || started_ - taken_ < window_.size(); });
    if (stopping_ || started_ == files_.size()) return;
    const std::string& path = files_[started_].path;
    std::packaged_task<output::Profile()> reading([&path] { return read_for_report(path); });
    window_[started_++ % window_.size()] = reading.get_future();
    lock.unlock();
    ready_.notify_one();
    reading();
  }
}

}  // namespace hpcsample::report
