#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "output/record/recorder.hpp"
#include "tracer/capture/stack_walker.hpp"
#include "tracer/options/options.hpp"
#include "tracer/proc/clock.hpp"

namespace hpcsample::tracer {

/// A call path, or the copy of a stack from which one will come.
struct Stack {
  CallPath path;
  std::unique_ptr<DeferredWalk> deferred;
  bool recorded = false;
};

using SharedStack = std::shared_ptr<Stack>;

/// Turns looks at one thread into weighted samples, so that its time adds up to the kernel's
/// account of it.
///
/// A look stands for the wall time since the one before. CPU time goes only to looks that found the
/// thread on a CPU. If it runs in bursts, giving each the CPU time since the last would favour the
/// ends of bursts, so several share the time that they span, by the intervals that led to them.
class ThreadAccount {
 public:
  ThreadAccount(std::unique_ptr<output::ThreadRecorder> recorder, const TimerOptions& timers,
                Nanos cpu_so_far);

  output::ThreadRecorder& recorder() { return *recorder_; }

  void add_on_cpu(const SharedStack& stack, Nanos wall, Nanos interval, Nanos cpu_so_far);
  void add_off_cpu(const SharedStack& stack, Nanos wall, std::string_view waiting_in);
  /// More time for a stack that the thread has left since; it does not go into the trace.
  void add_past(const SharedStack& stack, Nanos wall, std::string_view waiting_in);
  /// A sample whose weights are known.
  void add_tapped(const SharedStack& stack, Nanos cpu, Nanos wall, Clock::time_point time);
  /// What the next look finds has gone on since `time`, and the trace is to say so.
  void backdate_next_look(Clock::time_point time) { backdated_ = time; }
  /// Records time as not sampled.
  void write_off(Nanos cpu, Nanos wall);
  /// The thread was found off its CPU, whether or not its stack was taken.
  void note_off_cpu(Nanos cpu_so_far, Clock::time_point now);
  void add_cost(Nanos held, Nanos covered, std::uint64_t looks);

  [[nodiscard]] Nanos uncharged(Nanos cpu_so_far) const {
    return std::max(cpu_so_far - cpu_charged_, Nanos::zero());
  }
  /// Gives the samples that are waiting for their CPU time what there is of it.
  void share_among_claims(Nanos cpu_so_far);
  /// Accounts for all CPU time so far; what no sample can claim is recorded as not sampled.
  void settle(Nanos cpu_so_far);

  [[nodiscard]] bool has_backlog() const { return !backlog_.empty(); }
  /// Records the samples whose modules have been analysed meanwhile.
  void clear_backlog(StackWalker& walker, bool give_up);

 private:
  struct Entry {
    SharedStack stack;
    Nanos cpu{};
    Nanos wall{};
    std::optional<std::chrono::system_clock::time_point> time;
    std::string_view waiting_in;
  };
  struct Claim {
    SharedStack stack;
    Nanos interval{};
  };

  std::chrono::system_clock::time_point time_of_look();
  void post(Entry entry);
  void record(const Entry& entry);
  std::span<const output::MetricValue> values(Nanos cpu, Nanos wall);
  void report_cost();

  std::unique_ptr<output::ThreadRecorder> recorder_;
  const TimerOptions& timers_;
  std::array<output::MetricValue, 2> values_{};
  Nanos cpu_charged_;
  Nanos spacing_{};  ///< Of the latest looks, which a busy machine draws apart.
  std::optional<Clock::time_point> backdated_;
  bool runs_without_pause_ = false;
  std::vector<Claim> claims_;
  Clock::time_point first_claim_;
  std::deque<Entry> backlog_;
  std::size_t backlog_bytes_ = 0;
  Nanos held_{};
  Nanos covered_{};
  std::uint64_t looks_ = 0;
};

}  // namespace hpcsample::tracer
