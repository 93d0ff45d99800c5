#include "output/names/saver.hpp"

#include <fcntl.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <condition_variable>
#include <list>
#include <mutex>
#include <set>
#include <utility>

#include "output/names/saved_names.hpp"

namespace hpcsample::output {
namespace {

using TimePoint = std::chrono::steady_clock::time_point;

/// Further modules are opened by path when their turn comes, so that descriptors cannot run out.
constexpr std::size_t kMaxFilesHeld = 200;
/// For the slice of a file that is being copied when the deadline passes.
constexpr std::chrono::milliseconds kWindUpTime{250};
/// By then a claim that was in the way has been fulfilled, or is seen to be a killed job's.
constexpr std::chrono::seconds kRetryInterval{65};

UniqueFd duplicate_directory(int directory) {
  UniqueFd copy(::fcntl(directory, F_DUPFD_CLOEXEC, 0));
  if (!copy) throw Error::from_errno("prepare to save names", errno);
  return copy;
}

}  // namespace

/// Its lock is never held across a system call on a file, not even a close().
class NameSaver::Queue {
 public:
  Queue(UniqueFd directory, Notify notify, SavingLimits limits)
      : notify_(std::move(notify)),
        files_(
            std::move(directory), [this](const std::string& text) { tell(text); }, limits) {}

  void add(const fnbounds::ModuleDescription& module, const ModuleEntry& entry) {
    const std::lock_guard lock(mutex_);
    if (finishing_ || asked_.contains(entry.saved_as)) return;
    Job& job = function_jobs_.emplace_back(Job{module, entry});
    if (function_jobs_.size() + dwarf_jobs_.size() > kMaxFilesHeld) job.module.file.reset();
    asked_.insert(entry.saved_as);
    changed_.notify_all();
  }

  void add(Chore chore) {
    const std::lock_guard lock(mutex_);
    if (finishing_) return;
    chores_.push_back(std::move(chore));
    changed_.notify_all();
  }

  void save_into(std::shared_ptr<HostPack> pack) { files_.save_into(std::move(pack)); }

  void serve() {
    for (bool last_round = false; !last_round; work_off()) {
      std::unique_lock lock(mutex_);
      if (!changed_.wait_for(lock, kRetryInterval, [&] {
            return finishing_ || !function_jobs_.empty() || !chores_.empty();
          })) {
        function_jobs_.splice(function_jobs_.end(), put_off_jobs_);
      }
      last_round = finishing_;
    }
    make_last_attempt();
    const std::lock_guard lock(mutex_);
    served_ = true;
    changed_.notify_all();
  }

  void work_off() {
    while (do_next_job() || do_next_chore()) {
    }
  }

  void make_last_attempt() {
    files_.begin_last_attempt();
    std::unique_lock lock(mutex_);
    function_jobs_.splice(function_jobs_.end(), put_off_jobs_);
    lock.unlock();
    work_off();
    lock.lock();
    // What was put off has most often been saved by another rank since.
    std::list<Job> left;
    left.splice(left.end(), function_jobs_);
    left.splice(left.end(), dwarf_jobs_);
    lock.unlock();
    if (std::any_of(left.begin(), left.end(), [](const Job& job) { return !job.was_put_off; })) {
      tell("the run ended before all names were saved. Keep the binaries to see them in reports");
    }
  }

  void close(TimePoint deadline) {
    deadline_ = deadline;
    const std::lock_guard lock(mutex_);
    finishing_ = true;
    changed_.notify_all();
  }

  /// False if serve() is stuck in a file system. It then says nothing more.
  bool await_end() {
    std::unique_lock lock(mutex_);
    if (changed_.wait_until(lock, deadline_.load() + kWindUpTime, [&] { return served_; })) {
      return true;
    }
    lock.unlock();
    tell(
        "some names were not saved, because a file system did not answer in time. Keep the "
        "binaries to see them in reports");
    const std::lock_guard telling(notify_mutex_);
    notify_ = nullptr;
    return false;
  }

 private:
  struct Job {
    fnbounds::ModuleDescription module;
    ModuleEntry entry;
    bool is_dwarf = false;
    bool was_put_off = false;
  };

  [[nodiscard]] bool has_time() const {
    return std::chrono::steady_clock::now() < deadline_.load();
  }

  void tell(const std::string& text) {
    const std::lock_guard lock(notify_mutex_);
    if (notify_) notify_(text);
  }

  bool do_next_job() {
    std::list<Job> taken;
    std::unique_lock lock(mutex_);
    std::list<Job>& jobs = function_jobs_.empty() ? dwarf_jobs_ : function_jobs_;
    if (jobs.empty() || !has_time()) return false;
    taken.splice(taken.end(), jobs, jobs.begin());
    auto& [module, entry, is_dwarf, was_put_off] = taken.front();
    if (is_jit(entry)) asked_.erase(entry.saved_as);
    lock.unlock();
    try {
      if (is_dwarf) {
        files_.save_dwarf(module, entry, [this] { return has_time(); });
      } else if (files_.save_functions(module, entry)) {
        is_dwarf = true;
        lock.lock();
        dwarf_jobs_.splice(dwarf_jobs_.end(), taken);
        return true;
      }
      if (files_.take_put_off()) {
        was_put_off = true;
        module.file.reset();  // It is opened by path if it is needed after all.
        lock.lock();
        put_off_jobs_.splice(put_off_jobs_.end(), taken);
      }
    } catch (const std::exception&) {
      return true;  // A module that cannot be read must not cost the others their names.
    }
    return true;
  }

  bool do_next_chore() {
    std::unique_lock lock(mutex_);
    if (chores_.empty() || !has_time()) return false;
    const Chore chore = std::move(chores_.front());
    chores_.pop_front();
    lock.unlock();
    try {
      chore(files_, [this] { return has_time(); });
    } catch (const std::exception&) {
      return true;
    }
    return true;
  }

  std::mutex notify_mutex_;
  Notify notify_;
  NameFiles files_;
  std::atomic<TimePoint> deadline_ = TimePoint::max();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::set<std::string> asked_;
  std::list<Job> function_jobs_;
  std::list<Job> dwarf_jobs_;
  std::list<Chore> chores_;
  std::list<Job> put_off_jobs_;  // Of either kind.
  bool finishing_ = false;
  bool served_ = false;
};

NameSaver::NameSaver(int directory, Notify notify, SavingLimits limits)
    : queue_(std::make_shared<Queue>(duplicate_directory(directory), std::move(notify), limits)) {}

NameSaver::~NameSaver() { finish(std::chrono::steady_clock::now()); }

void NameSaver::save_into(std::shared_ptr<HostPack> pack) { queue_->save_into(std::move(pack)); }

void NameSaver::save(const fnbounds::ModuleDescription& module, const ModuleEntry& entry) noexcept {
  try {
    queue_->add(module, entry);
    const std::lock_guard lock(starting_);
    if (!std::exchange(tried_thread_, true)) {
      thread_ = std::thread([queue = queue_] { queue->serve(); });
    }
  } catch (const std::exception&) {
    return;  // Without a thread, catch_up() does the work. Without memory, reports use the binary.
  }
}

void NameSaver::do_last(Chore chore) { queue_->add(std::move(chore)); }

void NameSaver::catch_up() {
  std::unique_lock lock(starting_);
  const bool has_no_thread = tried_thread_ && !thread_.joinable();
  lock.unlock();
  if (has_no_thread) queue_->work_off();
}

void NameSaver::finish(TimePoint deadline) {
  std::unique_lock lock(starting_);
  if (std::exchange(finished_, true)) return;
  tried_thread_ = true;
  std::thread thread = std::move(thread_);
  lock.unlock();
  queue_->close(deadline);
  if (!thread.joinable()) {
    queue_->work_off();
    queue_->make_last_attempt();
  } else if (queue_->await_end()) {
    thread.join();
  } else {
    thread.detach();
  }
}

}  // namespace hpcsample::output
