#include "tracer/perf/perf_sampler.hpp"

#include <sys/ioctl.h>

#include <bit>
#include <limits>

namespace hpcsample::tracer {

std::unique_ptr<PerfSampler> PerfSampler::open(PerfAccess& access, pid_t task,
                                               std::uint32_t stack_bytes, Nanos period) {
  const std::size_t ring_bytes = std::bit_ceil(std::size_t{stack_bytes} * kSamplesKept * 5 / 4);
  Budget::Lease descriptor(access.descriptors(), 1);
  Budget::Lease memory(access.locked_bytes(), static_cast<long>(ring_bytes));
  if (!descriptor || !memory) return nullptr;

  perf_event_attr attributes = access.thread_clock(period);
  SampleRing::prepare(attributes, stack_bytes);
  attributes.context_switch = 1;
  attributes.mmap = 1;
  attributes.watermark = 1;  // Nobody waits for it, and a wake-up costs the thread an interrupt.
  attributes.wakeup_watermark = std::numeric_limits<std::int32_t>::max();
  UniqueFd event = open_event(attributes, task);
  auto ring = event ? SampleRing::map(event.get(), ring_bytes) : nullptr;
  if (!ring || ::ioctl(event.get(), PERF_EVENT_IOC_ENABLE, 0) != 0) return nullptr;
  return std::make_unique<PerfSampler>(std::move(descriptor), std::move(memory), std::move(event),
                                       std::move(ring), stack_bytes, period);
}

PerfSampler::PerfSampler(Budget::Lease descriptor, Budget::Lease memory, UniqueFd event,
                         std::unique_ptr<SampleRing> ring, std::uint32_t stack_bytes, Nanos period)
    : descriptor_(std::move(descriptor)),
      memory_(std::move(memory)),
      event_(std::move(event)),
      ring_(std::move(ring)),
      stack_bytes_(stack_bytes),
      timeline_(Clock::now(), period) {}

const PerfSampler::Batch& PerfSampler::read(Clock::time_point now) {
  batch_.samples.clear();
  batch_.mappings.clear();
  for (const RingRecord& record : ring_->read()) {
    const Stretch before = timeline_.follow(record);
    if (record.kind == RingRecord::Kind::kSample) batch_.samples.push_back({&record, before});
    if (record.kind == RingRecord::Kind::kMapped) batch_.mappings.push_back(&record);
  }
  timeline_.advance_to(now);
  return batch_;
}

void PerfSampler::restart(Nanos period) {
  const auto nanoseconds = static_cast<std::uint64_t>(period.count());
  if (::ioctl(event_.get(), PERF_EVENT_IOC_PERIOD, &nanoseconds) == 0) timeline_.restart(period);
}

}  // namespace hpcsample::tracer
