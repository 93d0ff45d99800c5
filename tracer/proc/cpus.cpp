#include "tracer/proc/cpus.hpp"

#include <sched.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>

#include "fnbounds/base/file.hpp"
#include "fnbounds/base/text.hpp"

namespace hpcsample::tracer {
namespace {

/// /proc/stat counts in hundredths of a second, so shorter spans say little.
constexpr std::chrono::milliseconds kIdleWindow{100};
constexpr double kIdleShare = 0.35;
constexpr Nanos kShortestSlice = std::chrono::microseconds(100);

}  // namespace

CpuSet affinity_of(pid_t tid) {
  CpuSet cpus;
  if (sched_getaffinity(tid, sizeof cpus, reinterpret_cast<cpu_set_t*>(&cpus)) != 0) cpus.reset();
  return cpus;
}

void confine_self_to(const CpuSet& cpus) {
  sched_setaffinity(0, sizeof cpus, reinterpret_cast<const cpu_set_t*>(&cpus));
}

CpuSet only_cpu(int cpu) { return CpuSet().set(static_cast<std::size_t>(cpu)); }

double share_of_machine(const CpuSet& cpus) {
  return std::min(static_cast<double>(cpus.count()) / get_nprocs(), 1.0);
}

std::optional<int> core_of(const CpuSet& cpus) {
  const std::size_t count = cpus.count();
  if (count == 0 || count >= 8) return std::nullopt;
  std::size_t first = 0;
  while (!cpus[first]) ++first;
  if ((cpus >> (first + count)).any()) return std::nullopt;
  return static_cast<int>(first);
}

bool request_short_slice() {
  struct {
    std::uint32_t size, policy;
    std::uint64_t flags;
    std::int32_t nice;
    std::uint32_t priority;
    std::uint64_t runtime, deadline, period;
  } attributes{};
  if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0) return false;
  if (attributes.policy != SCHED_OTHER && attributes.policy != SCHED_BATCH) return false;
  attributes.policy = SCHED_OTHER;  // A batch thread never preempts.
  attributes.runtime = kShortestSlice.count();
  return syscall(SYS_sched_setattr, 0, &attributes, 0) == 0 &&
         syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) == 0 &&
         Nanos(attributes.runtime) == kShortestSlice;
}

bool outranks_caller(pid_t tid) {
  constexpr int kDeadlinePolicy = 6;
  const int policy = sched_getscheduler(tid) & ~SCHED_RESET_ON_FORK;
  if (policy != SCHED_FIFO && policy != SCHED_RR) return policy == kDeadlinePolicy;
  sched_param theirs{};
  sched_param ours{};
  return sched_getparam(tid, &theirs) == 0 && sched_getparam(0, &ours) == 0 &&
         theirs.sched_priority >= ours.sched_priority;
}

std::optional<Nanos> read_clock(clockid_t clock) {
  timespec time{};
  if (clock_gettime(clock, &time) != 0) return std::nullopt;
  return std::chrono::seconds(time.tv_sec) + Nanos(time.tv_nsec);
}

IdleCpus::IdleCpus() {
  measure(Clock::now());
  idle_.set();  // Until there are two readings to compare.
}

CpuSet IdleCpus::get(Clock::time_point now) {
  const std::lock_guard lock(mutex_);
  if (now - measured_ >= kIdleWindow) measure(now);
  return idle_;
}

void IdleCpus::measure(Clock::time_point now) {
  const double window_ticks = std::chrono::duration<double>(now - measured_).count() *
                              static_cast<double>(sysconf(_SC_CLK_TCK));
  measured_ = now;
  idle_.reset();
  const std::string text = read_file("/proc/stat").value_or("");
  for (const std::string_view line : split(text, '\n')) {
    if (!line.starts_with("cpu")) break;
    const std::vector<std::string_view> words = split(line, ' ');
    const auto cpu = parse_integer<std::size_t>(words[0].substr(3));
    if (!cpu || *cpu >= idle_.size() || words.size() < 6) continue;
    const std::uint64_t ticks = parse_integer<std::uint64_t>(words[4]).value_or(0) +
                                parse_integer<std::uint64_t>(words[5]).value_or(0);
    idle_ticks_.resize(std::max(idle_ticks_.size(), *cpu + 1));
    const std::uint64_t before = std::exchange(idle_ticks_[*cpu], ticks);
    idle_[*cpu] =
        static_cast<double>(ticks) - static_cast<double>(before) > kIdleShare * window_ticks;
  }
}

}  // namespace hpcsample::tracer
