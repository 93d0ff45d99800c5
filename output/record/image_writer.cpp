#include "output/record/image_writer.hpp"

#include <algorithm>

#include "fnbounds/base/text.hpp"
#include "output/record/log_summary.hpp"
#include "output/record/tree_slices.hpp"

namespace hpcsample::output {
namespace {

constexpr std::size_t kMaxArgumentBytes = 4096;
/// A thread's, while the disk refuses them.
constexpr std::size_t kMaxUnwrittenTraceRecords = 1 << 18;
/// Up to so many threads, rewriting every profile costs little.
constexpr std::size_t kFewThreads = 32;
/// For so long a file is likely to be in the page cache alone, so that a careful replacement has
/// nothing to keep; and for so long a waiting thread's may lag, which only hpcprof sees.
constexpr std::chrono::seconds kRecentTime{30};

std::vector<std::string> bounded_arguments(const std::vector<std::string>& arguments) {
  std::vector<std::string> kept;
  std::size_t bytes = 0;
  for (const std::string& argument : arguments) {
    bytes += argument.size() + 1;
    kept.push_back(bytes <= kMaxArgumentBytes ? argument : "...");
    if (bytes > kMaxArgumentBytes) break;
  }
  return kept;
}

/// Walks that waited for a module arrive late, and the clock can be set back: the file is sorted
/// all the same.
void queue_in_order(std::vector<TraceEntry> fresh, std::vector<TraceEntry>& queue,
                    std::uint64_t& begin, std::uint64_t& end) {
  if (fresh.empty()) return;
  std::stable_sort(fresh.begin(), fresh.end(),
                   [](const TraceEntry& a, const TraceEntry& b) { return a.time < b.time; });
  if (begin == 0) begin = fresh.front().time;
  for (TraceEntry& entry : fresh) entry.time = end = std::max(end, entry.time);
  if (queue.empty()) {
    queue = std::move(fresh);
  } else {
    queue.insert(queue.end(), fresh.begin(), fresh.end());
  }
}

}  // namespace

ImageWriter::ImageWriter(WriterContext& context, std::shared_ptr<ProcessImage> image)
    : context_(context),
      image_(std::move(image)),
      files_(context.directory, base_name(image_->info().executable), context.header.host_id,
             image_->info().pid, image_->info().rank.value_or(0)) {}

bool ImageWriter::ThreadFile::is_recent() const {
  return std::chrono::steady_clock::now() - written_at < kRecentTime;
}

/// One file's failure must not keep the other threads' memory from being freed.
template <typename Step>
void ImageWriter::attempt(const Step& step) {
  try {
    step();
  } catch (const std::exception&) {
    if (!failure_) failure_ = std::current_exception();
  }
}

void ImageWriter::write(Pass pass) {
  failure_ = nullptr;
  if (pass == Pass::kFlush) ++flushes_;
  attempt([&] { write_log(pass); });
  if (pass != Pass::kNames) write_threads(pass);
  if (failure_) std::rethrow_exception(failure_);
  if (pass == Pass::kFinal && !waits_name_.empty()) context_.directory.remove(waits_name_);
}

void ImageWriter::write_threads(Pass pass) {
  std::vector<ThreadProfile*> threads = image_->profiles();
  std::vector<ThreadProfile*> overdue;
  std::vector<OngoingWait> waits;
  if (pass == Pass::kCheckpoint && threads.size() > kFewThreads) {
    waits = set_waiting_aside(threads, overdue);
  }
  for (ThreadProfile* thread : threads) attempt([&] { write_thread(*thread, pass); });
  // After a failure the earlier list stays, which may hold more of a thread than its file does.
  if (!waits.empty() && !failure_) attempt([&] { write_waits(waits); });
  // Last, since all that they would add is on disk already.
  for (ThreadProfile* thread : overdue) {
    if (!context_.run.stop_requested()) attempt([&] { write_thread(*thread, pass); });
  }
}

std::vector<OngoingWait> ImageWriter::set_waiting_aside(
    std::vector<ThreadProfile*>& threads, std::vector<ThreadProfile*>& overdue) const {
  std::vector<OngoingWait> waits;
  std::vector<ThreadProfile*> moved;
  for (ThreadProfile* thread : threads) {
    const ThreadTally tally = thread->tally();
    const auto file = threads_.find(thread->number());
    if (file == threads_.end() || file->second.written_changes == 0 ||
        file->second.written_moves != tally.moves) {
      moved.push_back(thread);
    } else if (file->second.written_changes != tally.changes) {
      waits.push_back(tally.wait);
      if (!file->second.is_recent()) overdue.push_back(thread);
    }
  }
  threads = std::move(moved);
  std::sort(waits.begin(), waits.end(),
            [](const OngoingWait& a, const OngoingWait& b) { return a.thread < b.thread; });
  return waits;
}

void ImageWriter::write_waits(std::span<const OngoingWait> waits) {
  const std::string bytes = encode_ongoing_waits(waits, epoch_nanoseconds());
  waits_name_ =
      ongoing_waits_name(context_.header.host_id, image_->info().pid, image_->start_time());
  context_.directory.stage([&](int fd) { return write_all(fd, bytes); });
  context_.directory.publish_over(waits_name_, Replacement::kQuick);
}

void ImageWriter::write_log(Pass pass) {
  if (pass == Pass::kNames && files_.has_log()) return;
  log_ += image_->take_log();
  if (pass == Pass::kFinal && !std::exchange(summarised_, true)) {
    SamplingStatistics statistics;
    std::optional<double> cpu_seconds;
    for (const ThreadProfile* thread : image_->profiles()) {
      const ThreadTally tally = thread->tally();
      statistics += tally.statistics;
      for (std::size_t metric = 0; metric < tally.metrics.size(); ++metric) {
        if (context_.run.metrics[metric].name != "CPUTIME") continue;
        cpu_seconds = cpu_seconds.value_or(0) + tally.metrics[metric].total;
      }
    }
    log_ += log_summary(statistics, context_.run.metrics, flushes_, cpu_seconds);
  }
  if (context_.run.settings.log_to_stderr) {
    write_all(STDERR_FILENO, log_);
  } else {
    files_.append_log(log_);
  }
  log_.clear();
}

void ImageWriter::write_thread(ThreadProfile& thread, Pass pass) {
  const std::uint32_t number = thread.number();
  ThreadFile& file = threads_.try_emplace(number, context_.modules).first->second;
  const ThreadTally tally = thread.tally();
  const bool over_for_good = !tally.running && !context_.run.settings.merge_threads && number != 0;
  const bool complete = pass == Pass::kFinal || over_for_good;
  const bool up_to_date = file.written_changes == tally.changes && file.complete == complete;
  if (up_to_date && (complete || pass != Pass::kFlush)) return;
  file.written_changes = 0;
  file.complete = complete;

  const bool frees = complete || pass == Pass::kFlush;
  try {
    write_retired(number, tally);
  } catch (const std::exception&) {
    if (pass != Pass::kFlush) throw;  // At the memory limit, the older tree has to give way.
    file.trace.clear();
    context_.run.losses.note(LossCause::kSamplesDropped);
  }
  ProfileSnapshot snapshot = frees ? thread.release() : thread.copy();
  // At once, since this is now the only copy, and whatever follows may run out of memory.
  if (frees) file.retired = std::move(snapshot.tree);
  if (!snapshot.trace.empty() && file.trace.size() >= kMaxUnwrittenTraceRecords) {
    context_.run.losses.note(LossCause::kTraceDropped);
    snapshot.trace.clear();
  }
  queue_in_order(std::move(snapshot.trace), file.trace, file.trace_begin, file.trace_end);
  file.usage = thread.usage().encode();
  if (frees) {
    context_.hot_functions.add(*file.retired);
    write_retired(number, snapshot.tally);
  } else {
    write_tree(number, snapshot.tally, snapshot.tree, false);
  }
  // After the profile, so that the trace never names a node that is not on disk.
  if (context_.run.settings.trace) {
    const std::string records = encode_trace(file.trace, context_.header.version);
    files_.append_trace(number, records);
    file.appended = continued_by(file.appended, records);
    file.trace = std::vector<TraceEntry>();
  }
  file.usage = std::string();
  file.written_changes = snapshot.tally.changes;
  file.written_moves = snapshot.tally.moves;
  file.written_at = std::chrono::steady_clock::now();
}

void ImageWriter::write_retired(std::uint32_t number, const ThreadTally& tally) {
  std::optional<TreeData>& retired = threads_.at(number).retired;
  if (retired) write_tree(number, tally, *retired, !retired->nodes.empty());
  retired.reset();
}

/// With `keep`, later files take this tree over from this one.
void ImageWriter::write_tree(std::uint32_t number, const ThreadTally& tally, const TreeData& tree,
                             bool keep) {
  ThreadFile& file = threads_.at(number);
  Profile profile = header_for(number, tally);
  context_.sampled_functions.save_loops(tree, tally.statistics.samples(), profile.pid,
                                        context_.modules, context_.names);
  file.builder.add_tree(tree, profile);
  context_.named_code.write(file.builder.modules(), context_.directory);
  add_tree_slices(tree, profile);
  profile.history.usage = file.usage;
  if (profile.version == FileVersion::k2) file.epoch_ids.reuse(profile, file.trace);
  if (context_.run.settings.trace) {
    profile.extras->trace = continued_by(file.appended, encode_trace(file.trace, profile.version));
  }
  const UniqueFd earlier = file.stored.nodes.size > 0 ? files_.open_profile(number) : UniqueFd();
  if (!earlier && file.stored.nodes.size > 0) {
    context_.run.losses.note(LossCause::kNotWritten, "a profile was deleted during the run");
  }
  if (!earlier) file.stored = {};
  std::optional<StoredTrees> stored;
  const bool quick = file.complete || file.is_recent();
  files_.write_profile(number, quick ? Replacement::kQuick : Replacement::kCareful, [&](int fd) {
    profile.extras->generation = files_.generation();
    stored = write_continued(fd, profile, earlier.get(), file.stored);
    if (stored && !keep) stored = file.stored.moved_into(*stored);
    return stored.has_value();
  });
  // Nothing may throw from here on, or the next attempt would add this tree to the file again.
  file.stored = std::move(*stored);
  for (const auto& module : file.builder.modules()) {
    if (module && module->description.kind == fnbounds::ModuleKind::kJit) {
      context_.names.save(module->description, module->entry);
    }
  }
}

Profile ImageWriter::header_for(std::uint32_t number, const ThreadTally& tally) const {
  const ProcessInfo& process = image_->info();
  const ThreadFile& file = threads_.at(number);
  Profile profile = context_.header;
  profile.program_name = base_name(process.executable);
  profile.program_path = process.executable;
  profile.pid = process.pid;
  profile.rank = process.rank;
  profile.thread = number;
  profile.core = tally.first_thread.core;
  profile.trace_begin = file.trace_begin;
  profile.trace_end = file.trace_end;
  profile.metrics = describe_metrics(context_.run.metrics, tally);
  ProfileExtras& extras = *profile.extras;
  if (number == 0) extras.arguments = bounded_arguments(process.arguments);
  extras.parent_pid = process.parent;
  extras.tid = tally.first_thread.tid;
  extras.start_time = image_->start_time();
  extras.end_time = image_->end_time() != 0 ? image_->end_time() : epoch_nanoseconds();
  extras.complete = file.complete;
  extras.statistics = tally.statistics;
  return profile;
}

}  // namespace hpcsample::output
