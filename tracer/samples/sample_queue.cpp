#include "tracer/samples/sample_queue.hpp"

#include <utility>

namespace hpcsample::tracer {
namespace {

/// Past these, a slow helper costs whole stacks rather than memory.
constexpr std::size_t kMostWaitingBytes = 32 << 20;
constexpr std::size_t kMostWaitingSamples = 20'000;

}  // namespace

void SampleQueue::add(QueuedSample sample) {
  if (sample.value_count == 0 && !(sample.stack && sample.time)) return;
  if (!sample.stack)
    return recorder_->add_unsampled({sample.values.data(), sample.value_count}, sample.span);
  if (waiting_.empty() && !sample.stack->deferred) return record(sample);
  const bool repeats = !waiting_.empty() && waiting_.back().stack == sample.stack;
  if (sample.stack->deferred && !repeats) waiting_bytes_ += sample.stack->deferred->bytes();
  waiting_.push_back(std::move(sample));
}

bool SampleQueue::finish_walks(StackWalker& walker, bool give_up) {
  give_up = give_up || waiting_bytes_ > kMostWaitingBytes || waiting_.size() > kMostWaitingSamples;
  for (; !waiting_.empty(); waiting_.pop_front()) {
    SampledStack& stack = *waiting_.front().stack;
    if (stack.deferred && !walker.finish(*stack.deferred, give_up, stack.path)) return false;
    stack.deferred.reset();
    record(waiting_.front());
  }
  waiting_bytes_ = 0;
  return true;
}

void SampleQueue::record(const QueuedSample& sample) {
  recorder_->add({.path = sample.stack->path,
                  .values = {sample.values.data(), sample.value_count},
                  .time = sample.time ? std::optional(to_wall_time(*sample.time)) : std::nullopt,
                  .counted = !std::exchange(sample.stack->recorded, true),
                  .waiting_in = sample.waiting_in,
                  .span = sample.span,
                  .faulting = sample.stack->faulting,
                  .file = sample.stack->file.path,
                  .file_call = sample.stack->file.call});
}

}  // namespace hpcsample::tracer
