#pragma once

#include <memory>
#include <span>
#include <vector>

#include "output/record/recorder.hpp"
#include "tracer/counters/counter_event.hpp"
#include "tracer/policy/ledger.hpp"
#include "tracer/samples/sample_queue.hpp"

namespace hpcsample::tracer {

struct BufferSize {
  std::size_t ring = 0;
  std::uint32_t stack = 0;  ///< How much of the stack each sample copies.
};

/// What the threads of one run share. One at a time uses it.
struct CounterWorkspace {
  explicit CounterWorkspace(ModuleLibrary& library) : walker(library) {}

  StackWalker walker;
  const Nanos clock_offset = measure_perf_clock_offset();
};

/// The events of one thread, from the kernel to its recorder. Not thread-safe.
class ThreadCounters {
 public:
  ThreadCounters(pid_t task, std::size_t first_metric, std::shared_ptr<AddressSpace> space,
                 std::unique_ptr<output::ThreadRecorder> recorder, CounterWorkspace& workspace);

  /// Returns 0, or the errno of the failure, after which it may be tried with a smaller size.
  int start(std::span<const CounterEvent> events, BufferSize size);
  /// Becomes readable when there are samples.
  [[nodiscard]] int fd() const { return streams_.front().fd.get(); }
  void drain();
  /// Records the last samples, and the events since them as not sampled.
  void stop();
  [[nodiscard]] bool stopped() const { return !ring_; }

  /// True once no walk waits for a module any more.
  bool finish_walks(bool give_up) { return queue_.finish_walks(workspace_.walker, give_up); }

 private:
  struct Stream {
    UniqueFd fd;
    std::uint64_t id = 0;
    CounterReading last;
    policy::Account<double> events{0};
  };

  QueuedSample weigh(Stream& stream, const CounterReading& reading);
  void take(const RingRecord& record);

  const pid_t task_;
  const std::size_t first_metric_;
  std::shared_ptr<AddressSpace> space_;
  SampleQueue queue_;
  CounterWorkspace& workspace_;
  std::vector<Stream> streams_;
  std::unique_ptr<SampleRing> ring_;
};

}  // namespace hpcsample::tracer
