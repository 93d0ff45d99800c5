#include "tracer/perf/perf_sampler.hpp"

#include <sys/ioctl.h>

#include <bit>
#include <limits>

namespace hpcsample::tracer {
namespace {

constexpr std::size_t kRecordsWanted = 64;
/// With less, reading costs as much as stopping would.
constexpr std::size_t kFewestRecords = 8;
/// Deep stacks make do with fewer records.
constexpr std::size_t kLargestRing = 1 << 20;

}  // namespace

std::unique_ptr<PerfSampler> PerfSampler::open(PerfAccess& access, pid_t task,
                                               std::uint32_t stack_bytes, Nanos period) {
  Budget::Lease descriptor(access.descriptors(), 1);
  if (!descriptor) return nullptr;
  const std::size_t record_bytes = std::bit_ceil(std::size_t{stack_bytes});
  std::size_t ring_bytes = std::min(record_bytes * kRecordsWanted, kLargestRing);
  // Half of what is left stays for the threads to come.
  while (ring_bytes > record_bytes * kFewestRecords &&
         static_cast<long>(ring_bytes) > access.locked_bytes().left() / 2) {
    ring_bytes /= 2;
  }
  ring_bytes = std::max<std::size_t>(ring_bytes, ::getpagesize());
  Budget::Lease memory(access.locked_bytes(), static_cast<long>(ring_bytes));
  if (!memory) return nullptr;

  perf_event_attr attributes = access.thread_clock(period);
  SampleRing::prepare(attributes, stack_bytes);
  attributes.context_switch = 1;
  attributes.mmap = 1;
  attributes.task = 1;
  attributes.watermark = 1;  // Nobody waits for it, and a wake-up costs the thread an interrupt.
  attributes.wakeup_watermark = std::numeric_limits<std::int32_t>::max();
  UniqueFd event = open_event(attributes, task);
  auto ring = event ? SampleRing::map(event.get(), ring_bytes, access.clock_offset()) : nullptr;
  if (!ring || ::ioctl(event.get(), PERF_EVENT_IOC_ENABLE, 0) != 0) return nullptr;
  return std::make_unique<PerfSampler>(std::move(descriptor), std::move(memory), std::move(event),
                                       std::move(ring), stack_bytes);
}

PerfSampler::PerfSampler(Budget::Lease descriptor, Budget::Lease memory, UniqueFd event,
                         std::unique_ptr<SampleRing> ring, std::uint32_t stack_bytes)
    : descriptor_(std::move(descriptor)),
      memory_(std::move(memory)),
      event_(std::move(event)),
      ring_(std::move(ring)),
      stack_bytes_(stack_bytes) {}

int PerfSampler::capacity() const {
  // A period can be a fifth shorter than the mean, and switches take room too.
  return static_cast<int>(ring_->size() / std::bit_ceil(std::size_t{stack_bytes_}) / 2);
}

bool PerfSampler::is_full() const { return ring_->room() < std::bit_ceil(stack_bytes_); }

void PerfSampler::restart(Nanos period) {
  const auto nanoseconds = static_cast<std::uint64_t>(period.count());
  ::ioctl(event_.get(), PERF_EVENT_IOC_PERIOD, &nanoseconds);
}

}  // namespace hpcsample::tracer
