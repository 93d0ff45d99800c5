#include "tracer/counters/sample_ring.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

namespace hpcsample::tracer {

EventsSince events_between(const CounterReading& earlier, const CounterReading& later) {
  constexpr double kNotableScale = 1.2;  // hpcrun's.
  if (later.count < earlier.count) return {};
  const auto enabled = static_cast<double>(later.enabled - earlier.enabled);
  const auto running = static_cast<double>(later.running - earlier.running);
  const double scale = running > 0 && enabled > running ? enabled / running : 1;
  return {static_cast<double>(later.count - earlier.count) * scale, scale > kNotableScale};
}

std::unique_ptr<SampleRing> SampleRing::map(int event, std::size_t bytes) {
  const std::size_t size = bytes + ::getpagesize();
  void* mapping = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
  return mapping == MAP_FAILED ? nullptr : std::make_unique<SampleRing>(mapping, size);
}

SampleRing::~SampleRing() { ::munmap(mapping_, size_); }

perf_event_mmap_page& SampleRing::control() const {
  return *static_cast<perf_event_mmap_page*>(mapping_);
}

std::span<const std::byte> SampleRing::bytes_at(std::uint64_t position, std::size_t size) {
  const std::span data(static_cast<const std::byte*>(mapping_) + control().data_offset,
                       control().data_size);
  const auto to_end = data.subspan(position % data.size());
  if (size <= to_end.size()) return to_end.first(size);
  joined_.assign(to_end.begin(), to_end.end());
  joined_.insert(joined_.end(), data.data(), data.data() + (size - to_end.size()));
  return joined_;
}

template <typename Plain>
Plain SampleRing::take(std::uint64_t& position) {
  Plain value;
  std::memcpy(static_cast<void*>(&value), bytes_at(position, sizeof value).data(), sizeof value);
  position += sizeof value;
  return value;
}

CounterSample SampleRing::read_sample(std::uint64_t position) {
  CounterSample sample{.event_id = take<std::uint64_t>(position),
                       .time = take<std::uint64_t>(position),
                       .reading = take<CounterReading>(position)};
  const auto abi = take<std::uint64_t>(position);
  if (abi != PERF_SAMPLE_REGS_ABI_64) return sample;
  sample.has_registers = true;
  sample.registers = take<SampledRegisters>(position);
  // Room for the whole copy is always there; how much of it was filled comes after.
  const auto room = take<std::uint64_t>(position);
  std::uint64_t after = position + room;
  if (room > 0) sample.stack = bytes_at(position, std::min(room, take<std::uint64_t>(after)));
  return sample;
}

std::uint64_t SampleRing::drain(const std::function<void(const CounterSample&)>& visit) {
  const std::uint64_t head = __atomic_load_n(&control().data_head, __ATOMIC_ACQUIRE);
  std::uint64_t lost = 0;
  for (std::uint64_t tail = control().data_tail; tail < head;) {
    std::uint64_t position = tail;
    const auto header = take<perf_event_header>(position);
    if (header.type == PERF_RECORD_SAMPLE) visit(read_sample(position));
    if (header.type == PERF_RECORD_LOST) {
      position += sizeof(std::uint64_t);  // The event's id.
      lost += take<std::uint64_t>(position);
    }
    tail = header.size > 0 ? tail + header.size : head;
    __atomic_store_n(&control().data_tail, tail, __ATOMIC_RELEASE);
  }
  return lost;
}

}  // namespace hpcsample::tracer
