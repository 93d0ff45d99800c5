#pragma once

#include <sys/types.h>

#include <bitset>
#include <mutex>
#include <optional>
#include <vector>

#include "tracer/proc/clock.hpp"

namespace hpcsample::tracer {

/// Laid out as the kernel's masks are, with room for the most CPUs that it can be built for.
using CpuSet = std::bitset<8192>;

/// 0 names the calling thread. Empty if the thread is gone.
CpuSet affinity_of(pid_t tid);
/// Only ever applied to the calling thread: the program's masks are never touched.
void confine_self_to(const CpuSet& cpus);
CpuSet only_cpu(int cpu);
double share_of_machine(const CpuSet& cpus);

/// The first CPU of a mask of fewer than 8 consecutive ones, which hpcrun calls the thread's core.
std::optional<int> core_of(const CpuSet& cpus);

/// Asks the scheduler to run the calling thread the moment it wakes, by giving it the shortest
/// time slice. Needs no privilege; kernels before 6.12 ignore it, and the result says so.
bool request_short_slice();

/// Whether the thread has a real-time priority that keeps the calling thread off its CPU.
bool outranks_caller(pid_t tid);

std::optional<Nanos> read_clock(clockid_t clock);
/// Of the calling thread.
inline Nanos own_cpu_time() { return read_clock(CLOCK_THREAD_CPUTIME_ID).value_or(Nanos::zero()); }

/// Which CPUs have lately had time to spare. Thread-safe.
class IdleCpus {
 public:
  IdleCpus();
  CpuSet get(Clock::time_point now);

 private:
  void measure(Clock::time_point now);

  std::mutex mutex_;
  Clock::time_point measured_;
  std::vector<std::uint64_t> idle_ticks_;
  CpuSet idle_;
};

}  // namespace hpcsample::tracer
