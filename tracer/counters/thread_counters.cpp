#include "tracer/counters/thread_counters.hpp"

#include <sys/ioctl.h>
#include <sys/resource.h>

#include <algorithm>
#include <cerrno>

namespace hpcsample::tracer {
namespace {

/// Of stacks that wait for a module. Past it they are recorded as partial paths.
constexpr std::size_t kMaxDeferredCounterBytes = 64 << 20;

/// The last quarter of the descriptors is left for tracing and for the files.
bool takes_a_spared_descriptor(const UniqueFd& fd) {
  rlimit limit{};
  return ::getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
         static_cast<rlim_t>(fd.get()) > limit.rlim_cur / 4 * 3;
}

}  // namespace

ThreadCounters::ThreadCounters(pid_t task, std::size_t first_metric,
                               std::shared_ptr<AddressSpace> space,
                               std::unique_ptr<output::ThreadRecorder> recorder,
                               CounterWorkspace& workspace)
    : task_(task),
      first_metric_(first_metric),
      space_(std::move(space)),
      recorder_(std::move(recorder)),
      workspace_(workspace) {}

int ThreadCounters::start(std::span<const CounterEvent> events, BufferSize size) {
  ring_.reset();
  streams_.clear();
  for (const CounterEvent& event : events) {
    Stream& stream = streams_.emplace_back(Stream{event.open(task_, size.stack)});
    if (!stream.fd || ::ioctl(stream.fd.get(), PERF_EVENT_IOC_ID, &stream.id) != 0) return errno;
    if (takes_a_spared_descriptor(stream.fd)) return EMFILE;
    if (ring_) {
      if (::ioctl(stream.fd.get(), PERF_EVENT_IOC_SET_OUTPUT, fd()) != 0) return errno;
    } else {
      ring_ = SampleRing::map(fd(), size.ring);
      if (!ring_) return ENOMEM;
    }
  }
  for (const Stream& stream : streams_) ::ioctl(stream.fd.get(), PERF_EVENT_IOC_ENABLE, 0);
  return 0;
}

output::MetricValue ThreadCounters::advance(Stream& stream, const CounterReading& reading) {
  const std::size_t metric = first_metric_ + (&stream - streams_.data());
  const EventsSince since = events_between(std::exchange(stream.last, reading), reading);
  if (since.multiplexed) recorder_->mark_multiplexed(metric);
  return {metric, since.events};
}

/// A sample stands for all events since the one before, so lost ones only coarsen the profile.
void ThreadCounters::take(const RingRecord& sample) {
  const auto stream = std::find_if(streams_.begin(), streams_.end(),
                                   [&](const Stream& each) { return each.id == sample.event_id; });
  if (stream == streams_.end()) return;
  Weight weight{advance(*stream, sample.reading)};
  if (!sample.has_registers) return recorder_->add_unsampled({&weight.value, 1});
  if (weight.value.metric == 0) weight.time = to_wall_time(sample.time);
  StackWalker& walker = workspace_.walker;
  auto walk = walker.walk_copy(*space_, task_, registers_from(sample.registers), sample.stack,
                               workspace_.path);
  if (walk && workspace_.deferred_bytes < kMaxDeferredCounterBytes) {
    const std::size_t bytes = walk->bytes();
    workspace_.deferred_bytes += bytes;
    deferred_.push_back({std::move(walk), bytes, weight});
    return;
  }
  if (walk) walker.finish(*walk, true, workspace_.path);
  record(weight);
}

void ThreadCounters::record(const Weight& weight) {
  recorder_->add({.path = workspace_.path, .values = {&weight.value, 1}, .time = weight.time});
}

void ThreadCounters::drain() {
  for (const RingRecord& entry : ring_->read()) {
    if (entry.kind == RingRecord::Kind::kSample) take(entry);
    if (entry.kind == RingRecord::Kind::kLost) recorder_->add_lost(entry.count);
  }
  ring_->release();
}

void ThreadCounters::stop() {
  for (const Stream& stream : streams_) ::ioctl(stream.fd.get(), PERF_EVENT_IOC_DISABLE, 0);
  drain();
  for (Stream& stream : streams_) {
    CounterReading last;
    if (::read(stream.fd.get(), &last, sizeof last) != sizeof last) continue;
    const output::MetricValue rest = advance(stream, last);
    recorder_->add_unsampled({&rest, 1});
  }
  ring_.reset();
  streams_.clear();
}

bool ThreadCounters::finish_walks(bool give_up) {
  for (; !deferred_.empty(); deferred_.pop_front()) {
    const Deferred& oldest = deferred_.front();
    if (!workspace_.walker.finish(*oldest.walk, give_up, workspace_.path)) return false;
    workspace_.deferred_bytes -= oldest.bytes;
    record(oldest.weight);
  }
  return true;
}

}  // namespace hpcsample::tracer
