#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "tracer/proc/clock.hpp"

namespace hpcsample::tracer {

/// The threads that touch the job's files, so that no tracing thread has to. Thread-safe.
///
/// The jobs of one queue run in order, and a queue that hangs holds up no other. A job may outlive
/// whoever posted it, so it has to own all that it uses.
class FileWorkers : public std::enable_shared_from_this<FileWorkers> {
 public:
  enum class Purpose : std::uint8_t { kScreen, kRead, kAnalyse, kList };
  /// The number tells apart what can hang apart: a device, a path or a process.
  using Queue = std::pair<Purpose, std::uint64_t>;
  using Job = std::function<void()>;

  /// Throws Error. The threads live until stop(), and so do the children that they start.
  static std::shared_ptr<FileWorkers> start();

  /// Never starts a thread, which would inherit a tracing thread's CPU and time slice.
  void post(Queue queue, Job job);
  /// Dropped if stop() comes first.
  void post_at(Clock::time_point time, Queue queue, Job job);
  /// Lets the queues run dry, and leaves behind the threads that a file system holds.
  void stop();

 private:
  using Lock = std::unique_lock<std::mutex>;

  /// These expect `mutex_` to be held.
  void add_thread();
  void enqueue(Queue queue, Job job);
  bool await_work(Lock& lock);
  void run_next_job(Lock& lock);

  void work();

  std::mutex mutex_;
  std::condition_variable wake_;
  std::condition_variable thread_ended_;
  std::map<Queue, std::deque<Job>> queues_;  ///< A queue stays while one of its jobs runs.
  std::deque<Queue> ready_;
  std::multimap<Clock::time_point, std::pair<Queue, Job>> timed_;
  std::vector<std::thread> threads_;
  std::size_t alive_ = 0;
  std::size_t busy_ = 0;
  bool stopping_ = false;
};

}  // namespace hpcsample::tracer
