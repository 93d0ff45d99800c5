#include "tracer/engine/perf_reader.hpp"

#include <bit>

#include "tracer/arch/kernel_entry.hpp"

namespace hpcsample::tracer {
namespace {

/// What a sample takes from its thread in a virtual machine, which is more than elsewhere.
constexpr Nanos kCostOfPerfSample = std::chrono::microseconds(20);
constexpr Nanos kShortestPerfPeriod = std::chrono::microseconds(100);
constexpr std::uint64_t kShortestStackCopy = 4 << 10;
/// The kernel's record of a sample, less the stack.
constexpr std::uint64_t kRecordBytes = 256;

std::uint32_t copy_size_for(std::uint64_t deepest) {
  const std::uint64_t size = std::bit_ceil(std::max(2 * deepest, kShortestStackCopy));
  return static_cast<std::uint32_t>(
      std::min<std::uint64_t>(size - kRecordBytes, kLongestStackCopy));
}

}  // namespace

Nanos perf_period(const TimerOptions& timers) {
  return std::max({timers.period, kShortestPerfPeriod,
                   scaled(kCostOfPerfSample, 1 / timers.max_overhead.value_or(1))});
}

bool is_beyond_doubt(const CallPath& path) {
  if (path.end == WalkEnd::kNotUnwound) return path.frames.front().module != ModuleId::kNone;
  return path.end == WalkEnd::kBase && !path.scanned;
}

bool PerfReader::note_depth(RuntimeAddr sp, RuntimeAddr top) {
  top_ = top;
  const std::uint64_t bytes = raw(top) - raw(sp);
  if (bytes >= kLongestStackCopy) return false;
  deepest_ = std::max(deepest_, bytes);
  return !sampler_ || bytes < sampler_->stack_bytes();
}

std::optional<policy::PerfOpened> PerfReader::open(Run& run, pid_t tid, Nanos period) {
  read_at_ = Clock::now();
  sampler_ = PerfSampler::open(run.perf, tid, copy_size_for(deepest_), period);
  if (!sampler_) return std::nullopt;
  return policy::PerfOpened{period, sampler_->capacity()};
}

void PerfReader::close() {
  sampler_.reset();
  events_ = {};
  cpu_ = -1;
}

bool PerfReader::is_outgrown() const {
  return deepest_ >= sampler_->stack_bytes() && sampler_->stack_bytes() < kLongestStackCopy;
}

std::span<const policy::PerfEvent> PerfReader::read(SamplingTools& tools, Process& process,
                                                    pid_t tid, bool ending) {
  AddressSpace& space = *process.space;
  const bool alone = process.threads_born == 0;
  using Record = RingRecord::Kind;
  using Event = policy::PerfEvent::Kind;
  code_.since = std::exchange(read_at_, Clock::now());
  const std::span<const RingRecord> records = sampler_->read();
  code_.remapped.clear();
  for (const RingRecord& record : records) {
    if (record.kind == Record::kExited) exited_at_ = record.time;
    if (record.kind == Record::kMapped) {
      code_.remapped.push_back({record.address, record.address + record.count});
    }
  }
  code_.lists_all_remapped = alone && !sampler_->is_full();
  code_.ending = ending || exited_at_;
  tools.walker.begin_copies(space, tid, code_);

  events_.clear();
  for (const RingRecord& record : records) {
    switch (record.kind) {
      case Record::kSample:
        cpu_ = record.cpu;
        events_.push_back({Event::kSample, record.time, walk(tools, record)});
        break;
      case Record::kResumed:
        events_.push_back({Event::kResumed, record.time});
        break;
      case Record::kPreempted:
        events_.push_back({Event::kPreempted, record.time});
        break;
      case Record::kAsleep:
        events_.push_back({Event::kAsleep, record.time});
        break;
      case Record::kLost:
        events_.push_back({Event::kLost});
        break;
      case Record::kMapped:
      case Record::kExited:
        break;
    }
  }
  // The kernel tells of lost records only once there is room again.
  if (sampler_->is_full()) events_.push_back({Event::kLost});
  sampler_->release();
  return events_;
}

/// Null if a stop would have given a better stack.
SharedStack PerfReader::walk(SamplingTools& tools, const RingRecord& sample) {
  if (!sample.has_registers) return nullptr;
  SharedStack stack = tools.new_stack(last_depth_);
  const unwind::Registers registers = registers_from(sample.registers);
  stack->deferred = tools.walker.walk_next_copy(registers, sample.stack, stack->path, sample.time);
  stack->faulting = sample.in_kernel && !may_be_in_syscall(sample.registers);
  // A walk that waits for a module would find out too late that the copy is short.
  const bool is_short = stack->deferred ? registers.sp() + sample.stack.size() < raw(top_)
                                        : stack->path.end == WalkEnd::kUnreadableStack;
  if (stack->deferred ? !is_short : is_beyond_doubt(stack->path)) {
    last_depth_ = stack->path.frames.size();
    ++samples_;
    met_interpreter_ = met_interpreter_ || (!stack->deferred && has_unread_frames(stack->path));
    return stack;
  }
  if (is_short) deepest_ = std::max<std::uint64_t>(deepest_, sample.stack.size());
  return nullptr;
}

}  // namespace hpcsample::tracer
