#include "tracer/supervisor/snapshot.hpp"

#include <algorithm>
#include <mutex>

#include "tracer/capture/frame_provider.hpp"
#include "tracer/events/event_loop.hpp"
#include "tracer/supervisor/attach.hpp"
#include "tracer/supervisor/library_start.hpp"

namespace hpcsample::tracer {
namespace {

/// A thread that gets no CPU in this time is shown without a stack.
constexpr std::chrono::seconds kPatienceWithThreads{10};
/// A walk that lacks a register or its Python frames is made again a poll or two later.
constexpr std::chrono::milliseconds kTimeForSecondPolls{250};

/// Where the tracing threads leave what they see, in place of a measurement directory.
struct Collector {
  /// Waits until `count`, which is one of the members below, is 0.
  void await_none(const std::size_t& count, Nanos patience) {
    const auto is_zero = [&] {
      const std::lock_guard lock(mutex);
      return count == 0;
    };
    const Clock::time_point limit = Clock::now() + patience;
    while (!is_zero() && Clock::now() < limit) loop.run(limit);
  }

  EventLoop loop;  // Stopped at each change.
  std::mutex mutex;
  Snapshot snapshot;
  std::size_t awaited = 0;
  std::size_t improvable = 0;
};

bool is_improvable(const CallPath& path) {
  return path.end == WalkEnd::kMissingRegister || has_unread_frames(path);
}

class FirstSample : public output::ThreadRecorder {
 public:
  FirstSample(Collector& collector, pid_t process, pid_t thread) : collector_(collector) {
    const std::lock_guard lock(collector_.mutex);
    index_ = collector_.snapshot.threads.size();
    collector_.snapshot.threads.push_back({process, thread, {.end = WalkEnd::kNotUnwound}});
    ++collector_.awaited;
  }
  ~FirstSample() override {
    const std::lock_guard lock(collector_.mutex);
    if (!seen_) --collector_.awaited;
    collector_.loop.stop();
  }

  void add(const output::Sample& sample) override {
    const std::lock_guard lock(collector_.mutex);
    ThreadSnapshot& thread = collector_.snapshot.threads[index_];
    if (seen_ && thread.path.end == WalkEnd::kBase && !is_improvable(thread.path)) return;
    if (!std::exchange(seen_, true)) --collector_.awaited;
    if (is_improvable(thread.path)) --collector_.improvable;
    thread.path = sample.path;
    thread.waiting_in = sample.waiting_in;
    if (is_improvable(thread.path)) ++collector_.improvable;
    collector_.loop.stop();
  }
  void add_unsampled(std::span<const output::MetricValue> /*values*/,
                     output::TimeSpan /*span*/) override {}
  void add_cost(Nanos /*held*/, Nanos /*covered*/, std::uint64_t /*polls*/) override {}
  void add_lost(std::uint64_t /*samples*/) override {}
  void mark_multiplexed(std::size_t /*metric*/) override {}
  /// Only counters ask for a second handle, and a snapshot has none.
  std::unique_ptr<output::ThreadRecorder> share() override { return nullptr; }

 private:
  Collector& collector_;
  std::size_t index_ = 0;
  bool seen_ = false;
};

class FirstSamples : public output::ProcessRecorder {
 public:
  FirstSamples(Collector& collector, pid_t process) : collector_(collector), process_(process) {}

  std::unique_ptr<output::ThreadRecorder> begin_thread(const output::ThreadInfo& thread) override {
    return std::make_unique<FirstSample>(collector_, process_, thread.tid);
  }
  void log(const std::string& /*line*/) override {}

 private:
  Collector& collector_;
  pid_t process_;
};

}  // namespace

Snapshot take_snapshot(const std::vector<pid_t>& processes, const CaptureSettings& settings,
                       const Notify& notify) {
  const Inheritance inheritance;
  const RunOptions options{.timers = {.cpu_time = false}, .capture = settings};
  Collector collector;
  std::vector<pid_t> seized;
  {
    const auto on_module = [&](const fnbounds::ModuleDescription& module) {
      const std::lock_guard lock(collector.mutex);
      collector.snapshot.modules.push_back(module);
    };
    const auto begin_process = [&](const output::ProcessInfo& process) {
      return std::make_shared<FirstSamples>(collector, process.pid);
    };
    const auto library = start_library(settings, inheritance, on_module, notify);
    TracingPool pool(options, *library, {begin_process, notify}, Scope::kSnapshot);
    seized = seize_all(pool, processes, notify);
    collector.await_none(collector.awaited, kPatienceWithThreads);
    collector.await_none(collector.improvable, kTimeForSecondPolls);
    pool.leave({});
    const Clock::time_point limit = Clock::now() + kPatienceWithThreads;
    while (!pool.has_left() && Clock::now() < limit) {
      collector.loop.run(Clock::now() + std::chrono::milliseconds(1));
    }
  }
  inheritance.restore_mask();
  std::erase_if(collector.snapshot.threads, [&](const ThreadSnapshot& thread) {
    return std::find(seized.begin(), seized.end(), thread.process) == seized.end();
  });
  return std::move(collector.snapshot);
}

}  // namespace hpcsample::tracer
