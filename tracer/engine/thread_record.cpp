#include "tracer/engine/thread_record.hpp"

#include <cmath>

#include "tracer/proc/procfs.hpp"
#include "tracer/resources/epoch_time.hpp"

namespace hpcsample::tracer {
namespace {

constexpr std::chrono::milliseconds kCostBatch{100};
/// The CPU time of a running thread lags by up to a scheduler tick anyway.
constexpr std::chrono::milliseconds kGapWorthTelling{5};
/// A busy machine alone does not keep a tracing thread waiting for this long.
constexpr std::chrono::milliseconds kGapOfStarvation{100};

double as_seconds(Nanos time) { return std::chrono::duration<double>(time).count(); }

/// Wall time is handed out in order, so each sample begins where the one before ended. CPU time
/// that comes alone belongs to when its stack was seen.
output::TimeSpan place_in_time(Nanos wall, SampledStack* stack, std::uint64_t& reached) {
  const std::uint64_t begin = reached;
  reached += wall.count();
  if (stack == nullptr) return {begin, reached};
  if (wall > Nanos::zero() || stack->latest_span.end == 0) stack->latest_span = {begin, reached};
  return stack->latest_span;
}

}  // namespace

ThreadRecord::ThreadRecord(Run& run, Process& process, pid_t tid, const policy::Ledger& ledger)
    : timers_(run.options.timers),
      tid_(tid),
      has_short_slice_(run.has_short_slice),
      process_(process.recorder(run.hooks.begin_process)),
      queue_(std::make_unique<SampleQueue>(
          process_.begin_thread({tid, tid == process.info.pid, core_of(affinity_of(tid))}))),
      reported_(ledger.now()),
      cpu_reported_(ledger.cpu().given()) {
  if (run.hooks.watch_thread) {
    counters_ = run.hooks.watch_thread(tid, process.space, queue_->recorder());
  }
}

void ThreadRecord::take_samples(policy::Ledger& ledger) {
  Nanos given = ledger.wall().given();
  for (const policy::WeightedSample& weighted : ledger.samples()) given -= weighted.weight.wall;
  std::uint64_t reached = ledger.samples().empty() ? 0 : epoch_time(Clock::time_point(given));
  for (policy::WeightedSample& weighted : ledger.samples()) {
    QueuedSample sample{.stack = std::static_pointer_cast<SampledStack>(std::move(weighted.stack)),
                        .time = weighted.since,
                        .waiting_in = weighted.waiting_in};
    sample.span = place_in_time(weighted.weight.wall, sample.stack.get(), reached);
    if (timers_.cpu_time) sample.add(0, as_seconds(weighted.weight.cpu));
    if (timers_.real_time) sample.add(timers_.cpu_time ? 1 : 0, as_seconds(weighted.weight.wall));
    queue_->add(std::move(sample));
  }
  if (ledger.now() - reported_ >= kCostBatch) report_cost(ledger);
}

void ThreadRecord::add_schedule(const Schedule& before, const Schedule& latest) {
  queued_ += std::max(latest.queued - before.queued, Nanos::zero());
  turns_ += std::max(latest.turns, before.turns) - before.turns;
}

void ThreadRecord::report_cost(const policy::Ledger& ledger) {
  if (turns_ > 0 || queued_ > Nanos::zero()) {
    queue_->recorder().add_schedule(std::exchange(queued_, {}), std::exchange(turns_, 0),
                                    {epoch_time(reported_), epoch_time(ledger.now())});
  }
  if (const Nanos cpu = ledger.cpu().given(); !has_short_slice_ && cpu > cpu_reported_) {
    queue_->recorder().add_long_slice_time(
        cpu - std::exchange(cpu_reported_, cpu),
        ledger.kernel_time() - std::exchange(kernel_time_reported_, ledger.kernel_time()));
  }
  const auto periods = static_cast<std::uint64_t>(std::llround(ledger.periods()));
  queue_->recorder().add_cost(std::exchange(held_, {}),
                              ledger.now() - std::exchange(reported_, ledger.now()),
                              periods - std::exchange(periods_reported_, periods));
}

void ThreadRecord::close(SamplingTools& tools, const policy::Ledger& ledger,
                         std::uint64_t perf_samples) {
  const auto log = [&](const std::string& label, std::uint64_t figure) {
    process_.log("THREAD: " + std::to_string(tid_) + ", " + label + ": " + std::to_string(figure));
  };
  if (perf_samples > 0) log("samples from perf events", perf_samples);
  if (ledger.longest_gap() > 2 * timers_.period + kGapWorthTelling) {
    log("longest gap in ms",
        std::chrono::ceil<std::chrono::milliseconds>(ledger.longest_gap()).count());
  }
  if (ledger.longest_gap() > 2 * timers_.period + kGapOfStarvation && outranks_caller(tid_)) {
    tools.run.hooks.note_loss(output::LossCause::kRealTimePriority,
                              read_status(tid_).value_or(TaskStatus{}).name);
  }
  report_cost(ledger);
  stop_counters();
  if (!queue_->finish_walks(tools.walker, false)) tools.ended.push_back(std::move(queue_));
}

}  // namespace hpcsample::tracer
