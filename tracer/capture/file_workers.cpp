#include "tracer/capture/file_workers.hpp"

#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>

#include <csignal>
#include <system_error>

#include <utility>
#include "fnbounds/base/error.hpp"

namespace hpcsample::tracer {
namespace {

constexpr std::size_t kMostWorkers = 256;
/// A job that takes longer than this is taken to wait for a file system that hangs.
constexpr std::chrono::milliseconds kPatienceAtStop{200};

}  // namespace

std::shared_ptr<FileWorkers> FileWorkers::start() {
  auto workers = std::make_shared<FileWorkers>();
  try {
    const Lock lock(workers->mutex_);
    workers->add_thread();
  } catch (const std::system_error& error) {
    throw Error::from_errno("start a thread that reads the program's files", error.code().value(),
                            "raise the limit on processes (ulimit -u)");
  }
  return workers;
}

void FileWorkers::add_thread() {
  threads_.emplace_back([self = shared_from_this()] { self->work(); });
  ++alive_;
}

void FileWorkers::post(Queue queue, Job job) {
  Lock lock(mutex_);
  if (alive_ == 0) return;
  const std::size_t before = ready_.size();
  enqueue(queue, std::move(job));
  if (ready_.size() == before) return;
  lock.unlock();
  wake_.notify_one();
}

void FileWorkers::post_at(Clock::time_point time, Queue queue, Job job) {
  const Lock lock(mutex_);
  if (stopping_) return;
  const auto added = timed_.emplace(time, std::pair(queue, std::move(job)));
  if (added == timed_.begin()) wake_.notify_all();
}

void FileWorkers::enqueue(Queue queue, Job job) {
  const auto [entry, is_new] = queues_.try_emplace(queue);
  entry->second.push_back(std::move(job));
  if (is_new) ready_.push_back(queue);
}

void FileWorkers::stop() {
  Lock lock(mutex_);
  stopping_ = true;
  timed_.clear();
  wake_.notify_all();
  const bool ended = thread_ended_.wait_for(lock, kPatienceAtStop, [&] { return alive_ == 0; });
  std::vector<std::thread> threads = std::exchange(threads_, {});
  lock.unlock();
  for (std::thread& thread : threads) ended ? thread.join() : thread.detach();
}

void FileWorkers::work() {
  prctl(PR_SET_NAME, "hpcsample-files");
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  // A worker that is woken must not preempt the tracing thread, which may be holding a thread.
  if (const sched_param priority{}; sched_getscheduler(0) == SCHED_OTHER) {
    sched_setscheduler(0, SCHED_BATCH, &priority);
  }
  Lock lock(mutex_);
  while (await_work(lock)) run_next_job(lock);
  --alive_;
  thread_ended_.notify_all();
}

bool FileWorkers::await_work(Lock& lock) {
  for (;;) {
    while (!timed_.empty() && timed_.begin()->first <= Clock::now()) {
      auto [queue, job] = std::move(timed_.extract(timed_.begin()).mapped());
      enqueue(queue, std::move(job));
    }
    if (!ready_.empty()) return true;
    if (stopping_) return false;
    if (timed_.empty()) {
      wake_.wait(lock);
    } else {
      wake_.wait_until(lock, Clock::time_point(timed_.begin()->first));
    }
  }
}

void FileWorkers::run_next_job(Lock& lock) {
  const Queue queue = ready_.front();
  ready_.pop_front();
  std::deque<Job>& jobs = queues_[queue];
  Job job = std::move(jobs.front());
  jobs.pop_front();
  // This job may never return, so another thread has to stand by.
  if (++busy_ == alive_ && alive_ < kMostWorkers && !stopping_) {
    try {
      add_thread();
    } catch (const std::system_error&) {
      // The queues take turns then.
    }
  }
  if (!ready_.empty()) wake_.notify_one();
  lock.unlock();
  job();
  job = nullptr;
  lock.lock();
  --busy_;
  if (jobs.empty()) {
    queues_.erase(queue);
  } else {
    ready_.push_back(queue);
  }
}

}  // namespace hpcsample::tracer
