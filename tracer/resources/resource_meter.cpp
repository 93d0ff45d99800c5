#include "tracer/resources/resource_meter.hpp"

#include <algorithm>
#include <ctime>
#include <utility>

#include "tracer/proc/cpus.hpp"
#include "tracer/resources/epoch_time.hpp"

namespace hpcsample::tracer {
namespace {

/// Threads are bound soon after their birth, and seldom anew.
constexpr std::uint64_t kReadingsBetweenAffinities = 10;

std::optional<Nanos> cpu_time_of_process(pid_t pid) {
  clockid_t clock{};
  return clock_getcpuclockid(pid, &clock) == 0 ? read_clock(clock) : std::nullopt;
}

}  // namespace

ResourceMeter::ResourceMeter(pid_t pid, const std::shared_ptr<ResourceMeter>& parent,
                             Budget& descriptors)
    : pid_(pid), parent_(parent), counters_(pid, descriptors), recorded_until_(epoch_now()) {}

void ResourceMeter::begin_now() {
  const std::optional<ProcessCounts> first = counters_.counts();
  const std::optional<output::MemoryReading> memory = counters_.memory();
  const std::lock_guard lock(mutex_);
  others_peak_.reset();
  memory_ = memory.value_or(output::MemoryReading{});
  if (!first) return;
  recorded_ = first->counts;
  children_.begin_at(*first);
}

void ResourceMeter::begin_at_exec() {
  const std::lock_guard lock(mutex_);
  begins_at_exec_ = true;
}

void ResourceMeter::record_into(const std::shared_ptr<output::ProcessRecorder>& recorder) {
  const std::lock_guard lock(mutex_);
  recorder_ = recorder;
  if (memory_.resident == 0) return;
  recorder->add_usage({.span = {recorded_until_, recorded_until_},
                       .memory = output::MemoryReading{memory_.resident, memory_.resident}});
}

bool ResourceMeter::is_dead() const {
  const std::lock_guard lock(mutex_);
  return dead_;
}

void ResourceMeter::read() {
  // What has not run has used nothing.
  const std::optional<Nanos> cpu_time = cpu_time_of_process(pid_);
  std::unique_lock lock(mutex_);
  if (dead_ || recorder_.expired()) return;
  if (std::exchange(cpu_time_, cpu_time) == cpu_time && cpu_time) {
    recorded_until_ = epoch_now();
    return;
  }
  const std::uint64_t program = programs_;
  const output::ResourceCounts before = recorded_;
  const std::uint64_t resident_before = memory_.resident;
  lock.unlock();

  Reading reading{counters_.counts()};
  if (!reading.process) return;
  // Without a page fault there is no new peak, and `status` is the dearest file to read.
  const std::size_t faults = raw(output::Resource::kMinorFaults);
  const std::uint64_t resident = reading.process->resident;
  const bool may_have_peaked = reading.process->counts[faults] != before[faults];
  reading.memory = may_have_peaked || resident == 0 || resident_before == 0
                       ? counters_.memory()
                       : output::MemoryReading{resident, 0};
  if (readings_++ % kReadingsBetweenAffinities <= 1) reading.cpus = counters_.cpus();
  lock.lock();
  if (programs_ == program) record(reading);
}

void ResourceMeter::record(Reading reading) {
  const std::shared_ptr<output::ProcessRecorder> recorder = recorder_.lock();
  if (!recorder || !reading.process) return;
  const std::uint64_t now = std::max(epoch_now(), recorded_until_ + 1);
  output::ProcessUsage usage{.span = {std::exchange(recorded_until_, now), now},
                             .cpus = reading.cpus};
  children_.subtract_from(*reading.process);
  for (std::size_t index = 0; index < recorded_.size(); ++index) {
    const std::uint64_t total = std::max(reading.process->counts[index], recorded_[index]);
    usage.counts[index] = total - std::exchange(recorded_[index], total);
  }
  if (reading.memory) {
    const auto [resident, peak] = *reading.memory;
    usage.memory = {resident, std::max(resident, peak > memory_.highest ? peak : 0)};
    memory_ = {resident, std::max({peak, resident, memory_.highest})};
  }
  recorder->add_usage(usage);
}

/// Its memory is gone by now. But the kernel keeps the largest peak of this program, the earlier
/// ones and the children, and that is this program's if it is none of the others'.
void ResourceMeter::end_program(const std::optional<ProcessCounts>& last,
                                std::uint64_t largest_peak) {
  Reading reading{last};
  if (last) {
    ProcessCounts counts = *last;
    children_.subtract_from(counts);
  }
  if (others_peak_ && largest_peak > *others_peak_ && !children_.has_unknown_child()) {
    // If it still grew, it most likely did so to the end.
    const bool grew = largest_peak > memory_.highest;
    reading.memory = {grew ? largest_peak : memory_.resident, largest_peak};
  }
  record(reading);
  recorder_.reset();
  memory_ = {};
  ++programs_;
}

void ResourceMeter::note_exec() {
  const std::optional<std::uint64_t> largest_peak = counters_.largest_peak();
  std::unique_lock lock(mutex_);
  // The moment between a fork and its exec has no profile, and counts with the new program.
  const bool has_profile = !recorder_.expired();
  const bool begins = std::exchange(begins_at_exec_, false);
  lock.unlock();
  const auto last = has_profile || begins ? counters_.counts() : std::nullopt;
  lock.lock();
  if (begins && last) recorded_ = last->counts;
  end_program(last, largest_peak.value_or(0));
  others_peak_ = largest_peak;
}

void ResourceMeter::note_death() {
  const std::optional<ProcessCounts> last = counters_.counts();
  const std::uint64_t largest_peak = counters_.largest_peak().value_or(0);
  {
    const std::lock_guard lock(mutex_);
    dead_ = true;
    end_program(last, largest_peak);
  }
  const std::shared_ptr<ResourceMeter> parent = parent_.lock();
  if (parent && last && last->has_io) parent->note_death_of_child(*last, largest_peak);
}

void ResourceMeter::note_death_of_child(const ProcessCounts& last, std::uint64_t largest_peak) {
  const std::lock_guard lock(mutex_);
  children_.note_death(last);
  if (others_peak_) others_peak_ = std::max(*others_peak_, largest_peak);
}

}  // namespace hpcsample::tracer
