#include "tracer/session/snapshot.hpp"

#include <algorithm>
#include <condition_variable>
#include <thread>

#include "tracer/session/attach.hpp"
#include "tracer/session/library_start.hpp"

namespace hpcsample::tracer {
namespace {

/// A thread that gets no CPU in this time is shown without a stack.
constexpr std::chrono::seconds kPatienceWithThreads{10};
/// A sleeper whose walk lacks a register is stopped for it a look or two later.
constexpr std::chrono::milliseconds kTimeForSecondLooks{60};

/// Where the lanes leave what they see, in place of a measurement directory.
struct Album {
  std::mutex mutex;
  std::condition_variable changed;
  Snapshot snapshot;
  std::size_t awaited = 0;
  std::size_t improvable = 0;
};

class FirstLook : public output::ThreadRecorder {
 public:
  FirstLook(Album& album, pid_t process, pid_t thread) : album_(album) {
    const std::lock_guard lock(album_.mutex);
    index_ = album_.snapshot.threads.size();
    album_.snapshot.threads.push_back({process, thread, {.end = WalkEnd::kNotUnwound}});
    ++album_.awaited;
  }
  ~FirstLook() override {
    const std::lock_guard lock(album_.mutex);
    if (!seen_) --album_.awaited;
    album_.changed.notify_one();
  }

  void add(const output::Sample& sample) override {
    const std::lock_guard lock(album_.mutex);
    ThreadSnapshot& thread = album_.snapshot.threads[index_];
    if (seen_ && thread.path.end == WalkEnd::kBase) return;
    if (!std::exchange(seen_, true)) --album_.awaited;
    if (thread.path.end == WalkEnd::kMissingRegister) --album_.improvable;
    thread.path = sample.path;
    thread.waiting_in = sample.waiting_in;
    if (thread.path.end == WalkEnd::kMissingRegister) ++album_.improvable;
    album_.changed.notify_one();
  }
  void add_unsampled(std::span<const output::MetricValue> /*values*/) override {}
  void add_cost(Nanos /*held*/, Nanos /*covered*/, std::uint64_t /*looks*/) override {}
  void add_lost(std::uint64_t /*samples*/) override {}
  void mark_multiplexed(std::size_t /*metric*/) override {}
  /// Only counters ask for a second handle, and a snapshot has none.
  std::unique_ptr<output::ThreadRecorder> share() override { return nullptr; }

 private:
  Album& album_;
  std::size_t index_ = 0;
  bool seen_ = false;
};

class FirstLooks : public output::ProcessRecorder {
 public:
  FirstLooks(Album& album, pid_t process) : album_(album), process_(process) {}

  std::unique_ptr<output::ThreadRecorder> begin_thread(const output::ThreadInfo& thread) override {
    return std::make_unique<FirstLook>(album_, process_, thread.tid);
  }
  void log(const std::string& /*line*/) override {}

 private:
  Album& album_;
  pid_t process_;
};

}  // namespace

Snapshot take_snapshot(const std::vector<pid_t>& processes, const CaptureSettings& settings,
                       const Notify& notify) {
  const Inheritance inheritance;
  const RunOptions options{.timers = {.cpu_time = false}, .capture = settings};
  Album album;
  std::vector<pid_t> seized;
  {
    const auto on_module = [&](const fnbounds::ModuleDescription& module) {
      const std::lock_guard lock(album.mutex);
      album.snapshot.modules.push_back(module);
    };
    const auto begin_process = [&](const output::ProcessInfo& process) {
      return std::make_shared<FirstLooks>(album, process.pid);
    };
    const auto library = start_library(settings, inheritance, on_module, notify);
    LanePool lanes(options, *library, {begin_process, notify}, Scope::kSnapshot);
    seized = seize_all(lanes, processes, notify);
    {
      std::unique_lock lock(album.mutex);
      album.changed.wait_for(lock, kPatienceWithThreads, [&] { return album.awaited == 0; });
      album.changed.wait_for(lock, kTimeForSecondLooks, [&] { return album.improvable == 0; });
    }
    lanes.leave({});
    const Clock::time_point limit = Clock::now() + kPatienceWithThreads;
    while (!lanes.has_left() && Clock::now() < limit) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }
  inheritance.restore_mask();
  std::erase_if(album.snapshot.threads, [&](const ThreadSnapshot& thread) {
    return std::find(seized.begin(), seized.end(), thread.process) == seized.end();
  });
  return std::move(album.snapshot);
}

}  // namespace hpcsample::tracer
