#pragma once

#include <array>
#include <deque>
#include <memory>

#include "output/record/recorder.hpp"
#include "tracer/capture/stack_walker.hpp"
#include "tracer/policy/observation.hpp"
#include "tracer/resources/open_file.hpp"

namespace hpcsample::tracer {

/// A call path, or the copy of a stack from which one will come.
struct SampledStack final : policy::SeenStack {
  CallPath path;
  std::unique_ptr<DeferredWalk> deferred;
  bool recorded = false;
  bool faulting = false;  ///< The thread was in a page fault.
  OpenFile file;
  output::TimeSpan latest_span;  ///< Of the wall time that it has been given.
};

using SharedStack = std::shared_ptr<SampledStack>;

/// What one sample adds to a thread's profile.
struct QueuedSample {
  SharedStack stack;  ///< Null for what was not sampled.
  std::array<output::MetricValue, 2> values{};
  std::size_t value_count = 0;
  std::optional<Clock::time_point> time;  ///< Set if it goes into the trace.
  std::string_view waiting_in;
  output::TimeSpan span;  ///< When the values arose.

  void add(std::size_t metric, double value) {
    if (value > 0) values.at(value_count++) = {metric, value};
  }
};

/// The way of every sample into a thread's profile, whether a stop, a perf sampler or a counter
/// took it. Those whose walk waits for a module are kept, in order, until it can be finished.
class SampleQueue {
 public:
  explicit SampleQueue(std::unique_ptr<output::ThreadRecorder> recorder)
      : recorder_(std::move(recorder)) {}

  output::ThreadRecorder& recorder() { return *recorder_; }

  void add(QueuedSample sample);
  /// Records the samples whose modules have been analysed meanwhile. True if none is left.
  bool finish_walks(StackWalker& walker, bool give_up);
  [[nodiscard]] bool empty() const { return waiting_.empty(); }

 private:
  void record(const QueuedSample& sample);

  std::unique_ptr<output::ThreadRecorder> recorder_;
  std::deque<QueuedSample> waiting_;
  std::size_t waiting_bytes_ = 0;
};

}  // namespace hpcsample::tracer
