#include "tracer/counters/thread_counters.hpp"

#include <sys/ioctl.h>
#include <sys/resource.h>

#include <algorithm>
#include <cerrno>
#include "tracer/resources/epoch_time.hpp"

namespace hpcsample::tracer {
namespace {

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
      queue_(std::move(recorder)),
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
      ring_ = SampleRing::map(fd(), size.ring, workspace_.clock_offset);
      if (!ring_) return ENOMEM;
    }
  }
  for (const Stream& stream : streams_) ::ioctl(stream.fd.get(), PERF_EVENT_IOC_ENABLE, 0);
  return 0;
}

/// A sample stands for all events since the one before, so lost ones only coarsen the profile.
QueuedSample ThreadCounters::weigh(Stream& stream, const CounterReading& reading) {
  const std::size_t metric = first_metric_ + (&stream - streams_.data());
  const EventsSince since = events_between(std::exchange(stream.last, reading), reading);
  if (since.multiplexed) queue_.recorder().mark_multiplexed(metric);
  stream.events.rise_to(stream.events.total() + since.events);
  QueuedSample sample;
  sample.add(metric, stream.events.draw_all());
  return sample;
}

void ThreadCounters::take(const RingRecord& record) {
  const auto stream = std::find_if(streams_.begin(), streams_.end(),
                                   [&](const Stream& each) { return each.id == record.event_id; });
  if (stream == streams_.end()) return;
  QueuedSample sample = weigh(*stream, record.reading);
  sample.span.begin = sample.span.end = epoch_time(record.time);
  if (record.has_registers) {
    if (first_metric_ == 0 && stream == streams_.begin()) sample.time = record.time;
    sample.stack = std::make_shared<SampledStack>();
    sample.stack->deferred = workspace_.walker.walk_copy(
        *space_, task_, registers_from(record.registers), record.stack, sample.stack->path);
  }
  queue_.add(std::move(sample));
}

void ThreadCounters::drain() {
  for (const RingRecord& entry : ring_->read()) {
    if (entry.kind == RingRecord::Kind::kSample) take(entry);
    if (entry.kind == RingRecord::Kind::kLost) queue_.recorder().add_lost(entry.count);
  }
  ring_->release();
}

void ThreadCounters::stop() {
  for (const Stream& stream : streams_) ::ioctl(stream.fd.get(), PERF_EVENT_IOC_DISABLE, 0);
  drain();
  for (Stream& stream : streams_) {
    CounterReading last;
    if (::read(stream.fd.get(), &last, sizeof last) != sizeof last) continue;
    queue_.add(weigh(stream, last));
  }
  ring_.reset();
  streams_.clear();
}

}  // namespace hpcsample::tracer
