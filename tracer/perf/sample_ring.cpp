#include "tracer/perf/sample_ring.hpp"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <thread>

namespace hpcsample::tracer {

UniqueFd open_event(perf_event_attr attributes, pid_t task) {
  attributes.size = sizeof attributes;
  return UniqueFd(static_cast<int>(
      ::syscall(SYS_perf_event_open, &attributes, task, -1, -1, PERF_FLAG_FD_CLOEXEC)));
}

Nanos measure_perf_clock_offset() {
  constexpr std::chrono::microseconds kNap{20};
  constexpr std::chrono::microseconds kErrorOfMeasuring{200};
  perf_event_attr attributes{.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY};
  SampleRing::prepare(attributes, sizeof(std::uint64_t));
  attributes.exclude_kernel = attributes.exclude_hv = attributes.context_switch = 1;
  const UniqueFd event = open_event(attributes, 0);
  const auto ring = event ? SampleRing::map(event.get(), ::getpagesize(), {}) : nullptr;
  // The thread reads our clock just after the kernel has stamped its return to the CPU.
  std::optional<Nanos> offset;
  for (int attempt = 0; ring && attempt < 3; ++attempt) {
    std::this_thread::sleep_for(kNap);
    const Clock::time_point now = Clock::now();
    const std::span<const RingRecord> records = ring->read();
    if (records.size() == 2)
      offset = std::min(now - records[1].time, offset.value_or(Nanos::max()));
    ring->release();
  }
  return offset && std::chrono::abs(*offset) > kErrorOfMeasuring ? *offset : Nanos::zero();
}

void SampleRing::prepare(perf_event_attr& attributes, std::uint32_t stack_bytes) {
  // Weights come from the running count. Asking for the period instead would make the kernel
  // sample every single software event.
  attributes.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |
                           PERF_SAMPLE_READ | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  attributes.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
  attributes.sample_regs_user = kSampledRegisterMask;
  attributes.sample_stack_user = stack_bytes;
  attributes.sample_id_all = 1;
  attributes.use_clockid = 1;
  attributes.clockid = CLOCK_MONOTONIC;
}

std::unique_ptr<SampleRing> SampleRing::map(int event, std::size_t bytes, Nanos clock_offset) {
  const std::size_t size = bytes + ::getpagesize();
  void* mapping = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
  return mapping == MAP_FAILED ? nullptr
                               : std::make_unique<SampleRing>(mapping, size, clock_offset);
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

Clock::time_point SampleRing::take_time(std::uint64_t& position) {
  return Clock::time_point(Nanos(take<Nanos::rep>(position)) + clock_offset_);
}

void SampleRing::read_sample(std::uint64_t position, RingRecord& sample) {
  sample.event_id = take<std::uint64_t>(position);
  sample.time = take_time(position);
  sample.cpu = take<std::array<std::int32_t, 2>>(position)[0];
  sample.reading = take<CounterReading>(position);
  if (take<std::uint64_t>(position) != PERF_SAMPLE_REGS_ABI_64) return;
  sample.has_registers = true;
  sample.registers = take<SampledRegisters>(position);
  // Room for the whole copy is always there; how much of it was filled comes after.
  const auto room = take<std::uint64_t>(position);
  std::uint64_t after = position + room;
  if (room > 0) sample.stack = bytes_at(position, std::min(room, take<std::uint64_t>(after)));
}

void SampleRing::read_record(const perf_event_header& header, std::uint64_t position) {
  using Kind = RingRecord::Kind;
  switch (header.type) {
    case PERF_RECORD_SAMPLE:
      records_.push_back(
          {.in_kernel = (header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL});
      return read_sample(position, records_.back());
    case PERF_RECORD_SWITCH: {
      const Kind left = (header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0 ? Kind::kPreempted
                                                                                 : Kind::kAsleep;
      const bool out = (header.misc & PERF_RECORD_MISC_SWITCH_OUT) != 0;
      return records_.push_back({.kind = out ? left : Kind::kResumed, .time = take_time(position)});
    }
    case PERF_RECORD_MMAP: {
      const auto [ids, address, size] = take<std::array<std::uint64_t, 3>>(position);
      return records_.push_back({.kind = Kind::kMapped, .address = address, .count = size});
    }
    case PERF_RECORD_EXIT:
      position += 4 * sizeof(std::uint32_t);  // Its own ids and its parent's.
      return records_.push_back({.kind = Kind::kExited, .time = take_time(position)});
    case PERF_RECORD_LOST: {
      const auto [id, lost] = take<std::array<std::uint64_t, 2>>(position);
      return records_.push_back({.kind = Kind::kLost, .count = lost});
    }
    default:
      return;
  }
}

std::span<const RingRecord> SampleRing::read() {
  records_.clear();
  read_up_to_ = __atomic_load_n(&control().data_head, __ATOMIC_ACQUIRE);
  for (std::uint64_t start = control().data_tail; start < read_up_to_;) {
    std::uint64_t position = start;
    const auto header = take<perf_event_header>(position);
    if (header.size == 0) break;
    read_record(header, position);
    start += header.size;
  }
  return records_;
}

void SampleRing::release() {
  __atomic_store_n(&control().data_tail, read_up_to_, __ATOMIC_RELEASE);
}

}  // namespace hpcsample::tracer
