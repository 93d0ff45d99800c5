#include "output/record/image_writer.hpp"

#include <algorithm>
#include <exception>

#include "fnbounds/base/text.hpp"
#include "output/record/log_summary.hpp"

namespace hpcsample::output {
namespace {

constexpr std::size_t kMaxArgumentBytes = 4096;
/// A thread's, while the disk refuses them.
constexpr std::size_t kMaxUnwrittenTraceRecords = 1 << 18;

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
  if (fresh.empty() || queue.size() >= kMaxUnwrittenTraceRecords) return;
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
      status_(image_->status()),
      files_(context.directory, base_name(image_->info().executable), context.header.host_id,
             image_->info().pid, status_.rank.value_or(0)) {}

void ImageWriter::write(Pass pass) {
  std::exception_ptr failure;
  // One file's failure must not keep the other threads' memory from being freed.
  const auto attempt = [&](const auto& step) {
    try {
      step();
    } catch (const Error&) {
      if (!failure) failure = std::current_exception();
    }
  };
  const ProcessImage::Status status = image_->status();
  if (status.rank != status_.rank) {
    attempt([&] { files_.set_rank(status.rank.value_or(0)); });
    for (auto& [number, file] : threads_) file.written_changes = 0;
    // The rank is inside the profiles too.
    if (!threads_.empty()) pass = std::max(pass, Pass::kCheckpoint);
  }
  status_ = status;
  if (pass == Pass::kFlush) ++flushes_;
  attempt([&] { write_log(pass); });
  if (pass != Pass::kNames) {
    for (ThreadProfile* thread : image_->profiles()) attempt([&] { write_thread(*thread, pass); });
  }
  if (failure) std::rethrow_exception(failure);
}

void ImageWriter::write_log(Pass pass) {
  if (pass == Pass::kNames && files_.has_log()) return;
  log_ += image_->take_log();
  if (pass == Pass::kFinal && !std::exchange(summarised_, true)) {
    SamplingStatistics statistics;
    for (const ThreadProfile* thread : image_->profiles()) statistics += thread->tally().statistics;
    log_ += log_summary(statistics, context_.run.metrics, flushes_);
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
  } catch (const Error&) {
    if (pass != Pass::kFlush) throw;  // At the memory limit, the older tree has to give way.
    file.trace.clear();
  }
  ThreadSnapshot snapshot = frees ? thread.release() : thread.copy();
  queue_in_order(std::move(snapshot.trace), file.trace, file.trace_begin, file.trace_end);
  if (frees) {
    context_.hot_functions.add(snapshot.tree);
    file.retired = std::move(snapshot.tree);
    write_retired(number, snapshot.tally);
  } else {
    write_tree(number, snapshot.tally, snapshot.tree, false);
  }
  // After the profile, so that the trace never names a node that is not on disk.
  if (context_.run.settings.trace) {
    files_.append_trace(number, encode_trace(file.trace, context_.header.version));
    file.trace = std::vector<TraceEntry>();
  }
  file.written_changes = snapshot.tally.changes;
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
  file.builder.add_tree(tree, profile);
  if (profile.version == FileVersion::k2) file.epoch_ids.reuse(profile, file.trace);
  const UniqueFd earlier = file.stored.nodes.size > 0 ? files_.open_profile(number) : UniqueFd();
  if (!earlier) file.stored = {};
  std::optional<StoredTrees> stored;
  files_.write_profile(number, [&](int fd) {
    profile.extras->generation = files_.generation();
    stored = write_continued(fd, profile, earlier.get(), file.stored);
    return stored.has_value();
  });
  file.stored = keep ? std::move(*stored) : file.stored.moved_into(*stored);
  for (const auto& module : file.builder.modules()) {
    if (module) context_.names.save(module->description, module->entry);
  }
}

Profile ImageWriter::header_for(std::uint32_t number, const ThreadTally& tally) const {
  const ProcessInfo& process = image_->info();
  const ThreadFile& file = threads_.at(number);
  Profile profile = context_.header;
  profile.program_name = base_name(process.executable);
  profile.program_path = process.executable;
  profile.pid = process.pid;
  profile.rank = status_.rank;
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
  extras.end_time = status_.end_time != 0 ? status_.end_time : epoch_nanoseconds();
  extras.complete = file.complete;
  extras.statistics = tally.statistics;
  return profile;
}

}  // namespace hpcsample::output
