#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

#include "tracer/engine/alarm.hpp"
#include "tracer/engine/sleeper_watch.hpp"
#include "tracer/engine/stop_handler.hpp"

namespace hpcsample::tracer {

/// One thread of ours and the tracees that it owns. The public functions are for other threads.
///
/// A tracing thread never detaches to leave: that needs a stop, which would disturb a wait. Its
/// thread exits instead, and the kernel lets the tracees go as they are.
class TracingThread {
 public:
  enum class Stage : std::uint8_t {
    kSampling,
    kLeaving,   ///< Closing the accounts.
    kRecorded,  ///< Staying only to finish repairs.
    kGone,
  };

  /// Returns another tracing thread that now expects a busy thread from the given CPU, or null.
  using FindThread = std::function<TracingThread*(int cpu, const TracingThread& from)>;

  /// Throws Error.
  TracingThread(Run& run, FindThread find_thread);
  ~TracingThread();

  /// Runs `work` on the tracing thread's thread and waits for it. Passes its exception on.
  /// `meanwhile` is called every tenth of a second that it takes.
  void call(
      const std::function<void(Roster&)>& work, const std::function<void()>& meanwhile = [] {});
  /// False if the tracing thread is leaving. Otherwise take() must follow, if only with nothing.
  bool expect_handover(int cpu);
  void take(std::optional<Handover> handover);
  /// Brings every account up to date, as before a checkpoint.
  void catch_up() {
    post([this] { catching_up_ = true; });
  }
  /// Walks that wait for the helper get `patience`, and are then recorded as partial.
  void leave(Nanos patience);
  /// After leave(): waits up to a tenth of a second for the accounts to be closed.
  bool await_recorded() {
    return recorded_.wait_for(kWatchdogInterval) == std::future_status::ready;
  }
  /// Stops waiting for repairs that would take longer.
  void give_up();

  [[nodiscard]] Stage stage() const { return stage_; }
  [[nodiscard]] int served_cpu() const { return served_cpu_; }
  /// Waiting for any of many tracees takes the kernel a walk over all of them.
  [[nodiscard]] bool is_crowded() const { return crowd_ > kCrowd; }
  /// The process of which the tracing thread is seizing a thread right now, or 0.
  [[nodiscard]] pid_t seizing() const { return roster_.seizing(); }

 private:
  static constexpr std::size_t kCrowd = 100;
  static constexpr std::chrono::milliseconds kWatchdogInterval{100};

  void post(std::function<void()> work);
  void run(std::promise<void>& started);
  void read_mail();
  void tick();
  void poll_all(const policy::Tick& tick, pid_t done);
  [[nodiscard]] bool is_due(const Task& task, const policy::Tick& tick) const;
  void rest(const policy::Tick& tick);
  void poll_focus(const policy::Tick& tick, Task& focus);
  bool poll(Task& task, const policy::Tick& tick);
  void on_stop(const Stop& stop);
  void sweep();
  std::optional<Clock::time_point> attend(Clock::time_point now);
  bool may_go(Clock::time_point now);
  std::function<void(std::optional<Handover>)> route(const Task& task);

  Run& run_;
  FindThread find_thread_;
  SamplingTools tools_;
  Roster roster_;
  policy::Pace pace_;
  policy::Tick last_tick_;
  CpuPlacement placement_;
  StopHandler handler_;
  SleeperWatch sleepers_;
  std::size_t stops_since_tick_ = 0;
  std::size_t interrupted_ = 0;  ///< By the last tick.
  bool catching_up_ = false;
  Clock::time_point leaving_since_;
  Nanos patience_{};
  std::optional<Clock::time_point> gave_up_;

  std::mutex mutex_;
  std::vector<std::function<void()>> mail_;
  Alarm* alarm_ = nullptr;
  bool closed_ = false;
  std::atomic<bool> has_mail_ = false;
  std::atomic<int> handovers_expected_ = 0;
  std::atomic<Stage> stage_ = Stage::kSampling;
  std::atomic<int> served_cpu_ = -1;
  std::atomic<std::size_t> crowd_ = 0;
  std::promise<void> recording_;
  std::future<void> recorded_ = recording_.get_future();
  std::thread thread_;
};

}  // namespace hpcsample::tracer
