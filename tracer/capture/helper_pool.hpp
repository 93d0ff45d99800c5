#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <vector>

#include "tracer/capture/module_analyser.hpp"
#include "tracer/proc/clock.hpp"

namespace hpcsample::tracer {

/// One helper, and a few more while it is stuck on a file. Thread-safe. A helper dies with the
/// thread that started it, so this is for FileWorkers' threads.
class HelperPool {
 public:
  /// Throws Error.
  HelperPool(std::string path, Nanos timeout, Notify notify);

  /// Starts the first helper and waits for its handshake. Throws Error.
  void start();
  std::optional<fnbounds::Analysis> analyse(int file, LoadBias applied_bias,
                                            const std::string& path);
  /// Ends and reaps the helpers at once, even hung ones. For any thread.
  void stop();

 private:
  /// Null once the pool has been stopped.
  std::unique_ptr<ModuleAnalyser> borrow();
  void give_back(std::unique_ptr<ModuleAnalyser> analyser);

  Cancellation cancellation_;
  const HelperProcess::Settings settings_;

  std::mutex mutex_;
  std::condition_variable returned_;
  std::unique_ptr<ModuleAnalyser> idle_;
  int lent_ = 0;
  Clock::time_point lent_at_;
};

}  // namespace hpcsample::tracer
