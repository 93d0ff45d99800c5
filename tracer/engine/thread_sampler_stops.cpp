// What a ThreadSampler does while its thread is stopped, and just after.

#include <sys/syscall.h>

#include <algorithm>

#include "tracer/arch/syscalls.hpp"
#include "tracer/engine/thread_sampler.hpp"

namespace hpcsample::tracer {
namespace {

using Place = policy::Stopped::Place;
using Copy = policy::Stopped::Copy;

/// Even with huge pages, a thread that spends its time in page faults has them this often.
constexpr std::chrono::microseconds kCpuTimeAFault{500};

}  // namespace

void ThreadSampler::capture(SamplingTools& tools, const TraceeRegisters& registers) {
  sleeps_.note_awake();
  if (!takes_stacks()) return;
  stopped_at_ = tools.new_stack(stopped_at_ ? stopped_at_->path.frames.size() : 0);
  stopped_at_->deferred =
      tools.walker.walk_stopped(*process_.space, tid_, registers, hint_, stopped_at_->path);
  stopped_at_->file = file_of_call(tid_, registers.syscall());
}

void ThreadSampler::set_job_stopped(SamplingTools& tools, bool stopped) {
  if (!stopped) {
    if (std::exchange(job_stopped_, false)) tell(policy::JobContinued{}, Clock::now());
    return;
  }
  job_stopped_ = true;
  if (perf_.is_open()) {
    note_schedule(probe_.schedule().value_or(schedule_));
    read_perf(tools, false);
    perf_.close();
  }
  tell(policy::JobStop{takes_sleeping_stacks() ? stopped_at_ : nullptr}, Clock::now());
}

Place ThreadSampler::place_of(const TraceeRegisters& registers) {
  const long syscall = registers.syscall().number;
  if (syscall >= 0) return syscall == SYS_sched_yield ? Place::kYield : Place::kSyscall;
  const FaultSign sign = registers.fault_sign(tid_);
  if (sign != FaultSign::kAmbiguous) {
    return sign == FaultSign::kCertain ? Place::kPageFault : Place::kUser;
  }
  const auto [faults, cpu] =
      std::exchange(faults_at_cpu_time_, {probe_.page_faults(), schedule_.cpu});
  const auto faults_since = static_cast<long>(faults_at_cpu_time_.first - faults);
  return faults_since * kCpuTimeAFault > schedule_.cpu - cpu ? Place::kPageFault : Place::kUser;
}

Sighting ThreadSampler::answer(SamplingTools& tools, const TraceeRegisters& registers) {
  Sighting sighting{.interrupt = *std::exchange(interrupt_, std::nullopt), .stopped = Clock::now()};
  const Interrupt& interrupt = sighting.interrupt;
  const Schedule schedule = probe_.schedule().value_or(schedule_);
  // Its last wait for a CPU ended just now, so that wait's length tells when it last ran.
  const Nanos waited = schedule.queued - schedule_.queued;
  sighting.preempted = waited > Nanos::zero();
  sighting.crowded_out = std::clamp(waited - (interrupt.sent - interrupt.began), Nanos::zero(),
                                    sighting.stopped - interrupt.sent);
  note_schedule(schedule);
  capture(tools, registers);

  policy::Stopped& seen = sighting.seen;
  seen.schedule = schedule;
  seen.stack = stopped_at_;
  seen.on_cpu = !interrupt.of_sleeper && sighting.stopped - waited >= interrupt.due;
  seen.place = place_of(registers);
  if (stopped_at_) stopped_at_->faulting = seen.place == Place::kPageFault;
  seen.site = policy::site_at(registers.sp(),
                              registers.syscall().number >= 0 ? registers.pc() : RuntimeAddr{});
  if (stopped_at_ && !stopped_at_->deferred) {
    const bool suffices =
        is_beyond_doubt(stopped_at_->path) && perf_.note_depth(registers.sp(), hint_.top);
    seen.copy = suffices ? Copy::kSuffices : Copy::kFallsShort;
  }
  if (interrupt.of_sleeper) {
    seen.syscall = syscall_name(registers.syscall().number);
    sleeps_.note_stop(stopped_at_, seen.syscall, schedule);
  }
  return sighting;
}

Nanos ThreadSampler::record(Sighting& sighting, bool settled) {
  if (!record_) return {};
  policy::Stopped& seen = sighting.seen;
  seen.may_use_perf = settled && !sighting.interrupt.of_sleeper && !repair_.active() &&
                      !job_stopped_ && run_.perf.ready() && suits_perf();
  const policy::Decision decision = tell(seen, sighting.stopped);
  if (decision.action == policy::Action::kOpenPerf) {
    if (const auto opened = perf_.open(run_, tid_, *decision.perf_period)) {
      tell(*opened, Clock::now());
      if (perf_period(run_.options.timers) > run_.options.timers.period) {
        run_.rate_was_lowered = true;
      }
    }
  }
  const Nanos held = seen.on_cpu
                         ? sighting.resumed - sighting.interrupt.began - sighting.crowded_out
                         : sighting.resumed - sighting.stopped;
  record_->add_held(held);
  return held;
}

}  // namespace hpcsample::tracer
