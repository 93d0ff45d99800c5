#pragma once

#include <chrono>
#include <cstddef>

namespace hpcsample::tracer {

/// Counts profiles on standard error, if that is a terminal and the work takes long.
class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  /// Clears its line.
  ~Progress();

  void update(std::size_t done, std::size_t total);

 private:
  bool enabled_;
  bool shown_ = false;
  std::chrono::steady_clock::time_point next_;
};

}  // namespace hpcsample::tracer
