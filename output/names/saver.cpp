#include "output/names/saver.hpp"

#include <fcntl.h>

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
      changed_.wait(lock,
                    [&] { return finishing_ || !function_jobs_.empty() || !chores_.empty(); });
      last_round = finishing_;
    }
    const std::lock_guard lock(mutex_);
    served_ = true;
    changed_.notify_all();
  }

  void work_off() {
    while (do_next_job() || do_next_chore()) {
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
    const bool is_dwarf = function_jobs_.empty();
    std::list<Job>& jobs = is_dwarf ? dwarf_jobs_ : function_jobs_;
    if (jobs.empty() || !has_time()) return false;
    taken.splice(taken.end(), jobs, jobs.begin());
    const auto& [module, entry] = taken.front();
    if (is_jit(entry)) asked_.erase(entry.saved_as);
    lock.unlock();
    try {
      if (is_dwarf) {
        files_.save_dwarf(module, entry, [this] { return has_time(); });
      } else if (files_.save_functions(module, entry)) {
        lock.lock();
        dwarf_jobs_.splice(dwarf_jobs_.end(), taken);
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
  } else if (queue_->await_end()) {
    thread.join();
  } else {
    thread.detach();
  }
}

}  // namespace hpcsample::output
