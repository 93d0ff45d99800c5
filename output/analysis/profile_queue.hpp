#pragma once

#include <condition_variable>
#include <future>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include "output/analysis/profile_files.hpp"
#include "output/format/profile.hpp"

namespace hpcsample::report {

/// Reads a few files ahead on other threads: parallel file systems are slow to open one.
class ProfileQueue {
 public:
  static constexpr std::size_t kMostReaders = 8;

  /// With no `readers`, take() reads.
  explicit ProfileQueue(std::span<const ProfileFile> files, std::size_t readers = kMostReaders);
  ~ProfileQueue();

  /// The next file's profile, in order. Throws what reading it threw.
  output::Profile take();

 private:
  void read_ahead();

  std::span<const ProfileFile> files_;
  std::mutex mutex_;
  std::condition_variable room_;
  std::condition_variable ready_;
  std::vector<std::future<output::Profile>> window_;  ///< File i is at i modulo its size.
  std::size_t started_ = 0;
  std::size_t taken_ = 0;
  bool stopping_ = false;
  std::vector<std::jthread> readers_;
};

}  // namespace hpcsample::report
