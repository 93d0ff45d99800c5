#include "output/record/thread_profile.hpp"

#include <algorithm>

namespace hpcsample::output {
namespace {

constexpr double kPeriodsInAGap = 5;

double sampling_period(const std::vector<MetricSpec>& metrics) {
  return !metrics.empty() && metrics[0].requested_hertz > 0 ? 1 / metrics[0].requested_hertz : 0;
}

std::size_t wall_time_metric(const std::vector<MetricSpec>& metrics) {
  return std::find_if(metrics.begin(), metrics.end(),
                      [](const MetricSpec& metric) { return metric.name == "REALTIME"; }) -
         metrics.begin();
}

TimeSpan or_now(TimeSpan span) {
  if (span.end == 0) span.begin = span.end = epoch_nanoseconds();
  return span;
}

}  // namespace

/// Holds the lock, and afterwards tells the run how the tree's memory changed.
class ThreadProfile::Change {
 public:
  explicit Change(ThreadProfile& profile)
      : profile_(profile), lock_(profile.mutex_), bytes_(profile.tree_.bytes()) {
    ++profile.tally_.changes;
  }
  Change(const Change&) = delete;
  ~Change() {
    if (moves) ++profile_.tally_.moves;
    const auto growth = static_cast<std::int64_t>(profile_.tree_.bytes() - bytes_);
    if (growth != 0) profile_.run_.count_tree_bytes(growth);
  }

  bool moves = true;

 private:
  ThreadProfile& profile_;
  std::lock_guard<std::mutex> lock_;
  std::size_t bytes_;
};

ThreadProfile::ThreadProfile(RunState& run, std::uint32_t number, std::uint64_t run_start)
    : run_(run),
      number_(number),
      period_(sampling_period(run.metrics)),
      wall_metric_(wall_time_metric(run.metrics)),
      tree_(run.metrics.size(), run.settings.retain_recursion, run_start),
      usage_(run_start) {
  tally_.metrics.resize(run.metrics.size());
  tally_.wait.thread = number;
}

ThreadProfile::~ThreadProfile() {
  run_.count_tree_bytes(-static_cast<std::int64_t>(tree_.bytes()));
  run_.count_trace_records(-static_cast<std::int64_t>(trace_.size()));
}

void ThreadProfile::begin_thread(const ThreadInfo& thread) {
  const Change change(*this);
  if (tally_.statistics.threads++ == 0) {
    tally_.first_thread = thread;
    trace_gap(epoch_nanoseconds());
  } else if (tally_.first_thread.core != thread.core) {
    tally_.first_thread.core.reset();
  }
  tally_.running = true;
}

void ThreadProfile::end_thread() {
  const Change change(*this);
  trace_gap(epoch_nanoseconds());
  tally_.running = false;
}

bool ThreadProfile::usable(const MetricValue& value) const {
  return value.metric < tally_.metrics.size() && value.value > 0 && value.value < kMaxValue;
}

bool ThreadProfile::lengthens_wait(const Sample& sample, std::uint32_t leaf) const {
  const bool traced = sample.time && run_.settings.trace;
  return !sample.waiting_in.empty() && !sample.counted && !traced && sample.values.size() == 1 &&
         sample.values[0].metric == wall_metric_ && tally_.wait.node_id == tree_.data().id(leaf) &&
         tally_.wait.call == sample.waiting_in;
}

void ThreadProfile::add_weight(std::uint32_t leaf, const MetricValue& value,
                               std::string_view waiting_in, TimeSpan span) {
  const double sum = tree_.add_value(leaf, value.metric, value.value, span);
  MetricTally& metric = tally_.metrics[value.metric];
  metric.total += value.value;
  ++metric.samples;
  if (waiting_in.empty()) {
    metric.running_sum += value.value;
    metric.running_squares += value.value * value.value;
  } else if (value.metric == wall_metric_) {
    tally_.wait.node_id = tree_.data().id(leaf);
    tally_.wait.call = waiting_in;
    tally_.wait.real_time = sum;
    tally_.wait.seconds = tree_.add_wait(leaf, waiting_in, value.value);
  }
}

void ThreadProfile::add(const Sample& sample) {
  if (run_.trees_full()) [[unlikely]] {
    run_.losses.note(LossCause::kSamplesDropped);
    add_lost(sample.counted ? 1 : 0);
    return add_unsampled(sample.values, sample.span);
  }
  Change change(*this);
  const std::uint32_t leaf = tree_.insert(sample.path);
  change.moves = !lengthens_wait(sample, leaf);
  const TimeSpan span = or_now(sample.span);
  double seconds = 0;
  for (const MetricValue& value : sample.values) {
    if (!usable(value)) continue;
    add_weight(leaf, value, sample.waiting_in, span);
    // Wall time, or else CPU time.
    const bool is_elapsed =
        wall_metric_ < tally_.metrics.size() ? value.metric == wall_metric_ : value.metric == 0;
    if (is_elapsed && sample.faulting) tree_.add_fault_time(leaf, value.value, span);
    if (is_elapsed && !sample.file.empty()) {
      usage_.add_file_time(tree_.data().id(leaf) & ~1U, sample.file_call, sample.file, value.value,
                           span);
    }
    if (run_.metrics[value.metric].kind == MetricKind::kTime) {
      seconds = std::max(seconds, value.value);
    }
  }
  if (sample.counted) {
    SamplingStatistics& statistics = tally_.statistics;
    ++statistics.samples_by_end[raw(sample.path.end)];
    statistics.scanned += sample.path.scanned ? 1 : 0;
    usage_.count_sample(span.end);
    statistics.frames += sample.path.frames.size();
  }
  since_record_ += seconds;
  if (sample.time && run_.settings.trace) {
    trace_sample(leaf, epoch_nanoseconds(*sample.time), seconds, !sample.waiting_in.empty());
  }
}

void ThreadProfile::add_unsampled(std::span<const MetricValue> values, TimeSpan span) {
  const Change change(*this);
  for (const MetricValue& value : values) {
    if (!usable(value)) continue;
    tree_.add_value(tree_.placeholder(TreeData::kWhole), value.metric, value.value, or_now(span));
    tally_.metrics[value.metric].total += value.value;
  }
}

void ThreadProfile::add_cost(std::chrono::nanoseconds held, std::chrono::nanoseconds covered,
                             std::uint64_t polls) {
  Change change(*this);
  change.moves = held.count() > 0;
  tally_.statistics.held += std::max(held, {});
  tally_.wait.covered = tally_.statistics.covered += std::max(covered, {});
  tally_.wait.polls = tally_.statistics.polls += polls;
}

void ThreadProfile::add_long_slice_time(std::chrono::nanoseconds cpu,
                                        std::chrono::nanoseconds kernel) {
  const Change change(*this);
  tally_.statistics.long_slice_cpu += cpu;
  tally_.statistics.long_slice_kernel += kernel;
}

void ThreadProfile::add_schedule(std::chrono::nanoseconds without_cpu, std::uint64_t switches,
                                 TimeSpan span) {
  Change change(*this);
  change.moves = false;  // If it has, its samples say so.
  usage_.count(Resource::kTimeWithoutCpu, without_cpu.count(), span);
  usage_.count(Resource::kContextSwitches, switches, span);
}

void ThreadProfile::add_usage(const ProcessUsage& usage) {
  const Change change(*this);
  usage_.add(usage);
}

UsageLog ThreadProfile::usage() const {
  const std::lock_guard lock(mutex_);
  return usage_;
}

void ThreadProfile::add_lost(std::uint64_t samples) {
  const Change change(*this);
  tally_.statistics.lost += samples;
}

void ThreadProfile::mark_multiplexed(std::size_t metric) {
  const Change change(*this);
  tally_.metrics.at(metric).multiplexed = true;
}

/// A long pause between records is a gap unless a wait fills it, or samples stand for its time: as
/// at a lowered rate, or where perf events leave a long system call to one record.
void ThreadProfile::trace_sample(std::uint32_t node, std::uint64_t time, double seconds,
                                 bool waiting) {
  if (last_running_ != 0 && time > last_running_ && period_ > 0) {
    const double pause = static_cast<double>(time - last_running_) * 1e-9;
    if (pause > kPeriodsInAGap * period_ && since_record_ < pause / 2) {
      trace_gap(last_running_ + static_cast<std::uint64_t>(period_ * 1e9));
    }
  }
  push_trace(time, node);
  since_record_ = seconds;  // A perf sample stands for the time after it.
  last_running_ = waiting ? 0 : std::max(time, last_running_);
}

void ThreadProfile::trace_gap(std::uint64_t time) {
  last_running_ = 0;
  if (run_.settings.trace && run_.settings.version == FileVersion::k4) {
    push_trace(time, tree_.placeholder(TreeData::kNoActivity));
  }
}

void ThreadProfile::push_trace(std::uint64_t time, std::uint32_t node) {
  if (run_.traces_full()) return run_.losses.note(LossCause::kTraceDropped);
  trace_.push_back({time, tree_.retain(node)});
  run_.count_trace_records(1);
}

std::vector<TraceEntry> ThreadProfile::take_trace() {
  run_.count_trace_records(-static_cast<std::int64_t>(trace_.size()));
  return std::exchange(trace_, {});
}

ThreadTally ThreadProfile::tally() const {
  const std::lock_guard lock(mutex_);
  return tally_;
}

template <typename Item>
void ThreadProfile::copy_in_slices(const std::vector<Item>& from, std::vector<Item>& to) {
  constexpr std::size_t kSlice = 65536 / sizeof(Item);
  for (std::size_t at = 0; at < to.size(); at += kSlice) {
    const std::lock_guard lock(mutex_);
    std::copy_n(&from[at], std::min(kSlice, to.size() - at), &to[at]);
  }
}

ProfileSnapshot ThreadProfile::copy() {
  const TreeData& tree = tree_.data();
  std::unique_lock lock(mutex_);
  ProfileSnapshot snapshot{tally_,
                           {.metrics = tree.metrics,
                            .first_id = tree.first_id,
                            .waits = tree.waits,
                            .slices = tree.slices},
                           take_trace()};
  const std::size_t nodes = tree.nodes.size();
  lock.unlock();
  snapshot.tree.nodes.resize(nodes);
  copy_in_slices(tree.nodes, snapshot.tree.nodes);
  // Counted after the nodes are copied, so that every row they name is there.
  lock.lock();
  const std::size_t values = tree.values.size();
  lock.unlock();
  snapshot.tree.values.resize(values);
  copy_in_slices(tree.values, snapshot.tree.values);
  return snapshot;
}

ProfileSnapshot ThreadProfile::release() {
  const std::lock_guard lock(mutex_);
  ThreadTally tally = tally_;  // First, since it may throw.
  run_.count_tree_bytes(-static_cast<std::int64_t>(tree_.bytes()));
  return {std::move(tally), tree_.release(), take_trace()};
}

}  // namespace hpcsample::output
