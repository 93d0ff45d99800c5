#include "output/record/measurement.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <list>
#include <random>
#include <system_error>
#include <thread>

#include "fnbounds/base/text.hpp"
#include "output/format/live_request.hpp"
#include "output/pack/pack_store.hpp"
#include "output/record/checkpoint_schedule.hpp"
#include "output/record/earlier_run.hpp"
#include "output/record/image_writer.hpp"
#include "output/record/unfinished_mark.hpp"

namespace hpcsample::output {
namespace {

using SteadyClock = std::chrono::steady_clock;

/// Short processes are written in batches, so that they seldom wake the writer.
constexpr std::chrono::milliseconds kBatchTime{50};
/// For saving names at the end. A batch system may leave only a second before it kills us.
constexpr std::chrono::milliseconds kHurriedNamesTime{700};
constexpr std::chrono::milliseconds kNamesTime{10'000};
/// Ended images kept for another try while the disk is full.
constexpr std::size_t kMaxUnwrittenImages = 1000;
/// Images that may wait for a stalled writer to learn of them. Past that, ended ones are dropped.
constexpr std::size_t kMaxNewImages = 10'000;
constexpr std::size_t kTopFunctions = 5;

void add_to_totals(ProcessImage& image, RunTotals& totals) {
  ++totals.processes;
  for (const ThreadProfile* thread : image.profiles()) {
    const ThreadTally tally = thread->tally();
    const SamplingStatistics& statistics = tally.statistics;
    totals.threads += statistics.threads;
    totals.samples += statistics.samples();
    totals.scanned += statistics.scanned;
    totals.lost += statistics.lost;
    totals.held += statistics.held;
    totals.covered += statistics.covered;
    totals.polls += statistics.polls;
    for (std::size_t end = 0; end < kWalkEndNames.size(); ++end) {
      totals.samples_by_end[end] += statistics.samples_by_end[end];
    }
    for (std::size_t metric = 0; metric < tally.metrics.size(); ++metric) {
      totals.metric_totals[metric] += tally.metrics[metric].total;
    }
  }
}

std::uint32_t host_id() {
  static const std::uint32_t kId = std::max<std::uint32_t>(1, ::gethostid());
  return kId;
}

Profile shared_header(const RecordSettings& settings, const RunInfo& run) {
  const char* search_path = std::getenv("PATH");
  return {.version = settings.version,
          .search_path = search_path != nullptr ? search_path : "",
          .job_id = run.job_id,
          .extras = ProfileExtras{.host_name = host_name()}};
}

std::string directory_for(const RecordSettings& settings, const RunInfo& run) {
  return settings.directory.empty() ? default_directory_name(run.program, run.job_id)
                                    : settings.directory;
}

std::unique_ptr<FileStore> open_store(const std::string& directory,
                                      const std::shared_ptr<HostPack>& pack, const Notify& notify) {
  if (pack) return std::make_unique<PackStore>(pack);
  return std::make_unique<Directory>(directory, notify);
}

}  // namespace

struct Measurement::State {
  State(const RecordSettings& settings, const RunInfo& info, Notify to_user)
      : notify(std::move(to_user)),
        shared(info.rank.has_value()),
        rank(info.rank.value_or(0)),
        run(std::make_shared<RunState>(settings, info.metrics)),
        pack(settings.pack ? std::make_shared<HostPack>(directory_for(settings, info), host_name())
                           : nullptr),
        store(open_store(directory_for(settings, info), pack, shared ? Notify() : notify)),
        modules(settings.version),
        names(directory.fd(),
              [this](const std::string& text) {
                run->losses.note(LossCause::kNamesNotSaved, text);
                tell(text);
              }),
        context{*run, directory, modules, names, hot_functions, shared_header(settings, info)},
        mark(directory, context.header, info) {
    retired_totals.metric_totals.resize(info.metrics.size());
    if (pack) names.save_into(pack);
    if ((shared || pack) && info.rank.value_or(0) == 0 &&
        follows_noted_run(directory.path(), info.job_id,
                          shared ? std::optional(info.launcher) : std::nullopt)) {
      tell(earlier_run_notice(directory.path()));
    }
  }

  void run_writer();
  void write_or_tell(Pass pass) noexcept;
  void write_images(Pass pass);
  void drop_ended_images();
  void tell(std::string_view text) const noexcept;
  void note_failure(const std::exception& error) noexcept;
  template <typename Step>
  bool attempt(const Step& step) noexcept;
  RunTotals totals() const;

  const Notify notify;
  const bool shared;
  const int rank;
  const std::shared_ptr<RunState> run;
  const std::shared_ptr<HostPack> pack;  // Null without --pack.
  const std::unique_ptr<FileStore> store;
  FileStore& directory = *store;
  ModuleTable modules;
  NameSaver names;

  // The writer's thread's own, and after it that of the thread that finishes.
  HotFunctions hot_functions;
  WriterContext context;
  UnfinishedMark mark;
  std::list<ImageWriter> writers;  // In order of beginning, which gives an exec the later name.
  bool failing = false;
  bool failure_told = false;
  bool loss_told = false;
  std::string last_failure;

  mutable std::mutex mutex;
  std::list<std::shared_ptr<ProcessImage>> new_images;
  std::map<const ProcessImage*, std::shared_ptr<ProcessImage>> live_images;
  RunTotals retired_totals;

  std::mutex finishing;
  bool finished = false;
  std::thread writer;
};

void Measurement::State::run_writer() {
  std::random_device random;
  const double spread = std::uniform_real_distribution<>()(random);
  auto sampling_since = SteadyClock::now();
  const auto next_checkpoint = [&] {
    const auto now = SteadyClock::now();
    // As under --delay. Without the memory to count them, there are surely samples.
    attempt([&] {
      if (totals().samples == 0) sampling_since = now;
    });
    return now + std::chrono::duration_cast<SteadyClock::duration>(
                     checkpoint_interval(now - sampling_since, spread, run->settings.job_ranks));
  };
  auto due = next_checkpoint();
  // The ranks of a packed job leave the directory alone, so a live view cannot hurry them.
  LiveWatch live(pack && shared ? -1 : directory.fd(), rank, SteadyClock::now());
  for (auto not_before = SteadyClock::now() + kBatchTime;;) {
    const Requests requests = run->await_requests(not_before, std::min(due, live.due()));
    if (requests.stop) break;
    const auto start = SteadyClock::now();
    bool watched = false;
    attempt([&] { watched = live.wants_checkpoint(start); });
    const bool checkpoint =
        watched || requests.checkpoint || start >= due || run->traces_over_limit();
    write_or_tell(run->trees_over_limit() ? Pass::kFlush
                  : checkpoint            ? Pass::kCheckpoint
                                          : Pass::kNames);
    if (watched) live.note_checkpoint(start, SteadyClock::now());
    names.catch_up();
    if (start >= due) due = next_checkpoint();
    not_before = SteadyClock::now() + kBatchTime;
  }
}

void Measurement::State::write_or_tell(Pass pass) noexcept {
  attempt([&] { write_images(pass); });
  if (!failing) attempt([&] { mark.save(run->losses.list()); });
  if (run->losses.has_dropped() && !std::exchange(loss_told, true)) {
    tell(
        "the measurement directory did not take data as fast as it came, so some samples were "
        "dropped to bound memory. Use -o DIR on a faster disk, or raise --memory-limit");
  }
}

void Measurement::State::write_images(Pass pass) {
  context.header.host_id = host_id();  // Here, since it may ask a name server.
  for (const std::lock_guard lock(mutex); !new_images.empty(); new_images.pop_front()) {
    writers.emplace_back(context, new_images.front());
  }
  if (pass != Pass::kNames) failing = false;  // A full disk is tried again at checkpoints only.
  if (!writers.empty()) {
    for (const auto& vdso : modules.take_new_vdsos()) {
      attempt([&] { directory.provide(vdso->entry.path, vdso->description.image); });
    }
  }
  std::size_t unwritten = 0;
  writers.remove_if([&](ImageWriter& image) {
    const bool ended = pass >= Pass::kFinal || image.image().end_time() != 0;
    const bool written = (!failing || pass != Pass::kNames) &&
                         attempt([&] { image.write(ended ? Pass::kFinal : pass); });
    if (!ended) return false;
    const bool may_retry =
        pass == Pass::kFinal || (pass < Pass::kFlush && unwritten < kMaxUnwrittenImages);
    if (!written && may_retry) {
      ++unwritten;
      return false;
    }
    const std::lock_guard lock(mutex);
    RunTotals sum = retired_totals;  // So that an exception counts nothing twice.
    if (!written) run->losses.note(LossCause::kNotWritten, last_failure);
    add_to_totals(image.image(), sum);
    retired_totals = std::move(sum);
    live_images.erase(&image.image());
    return true;
  });
}

/// With the lock held. The oldest stay, since the first processes are most often the job's own.
void Measurement::State::drop_ended_images() {
  auto image = std::next(new_images.begin(), kMaxNewImages / 2);
  while (image != new_images.end()) {
    if ((*image)->end_time() == 0) {
      ++image;
      continue;
    }
    run->losses.note(LossCause::kProcessesDropped);
    add_to_totals(**image, retired_totals);
    live_images.erase(image->get());
    image = new_images.erase(image);
  }
}

void Measurement::State::tell(std::string_view text) const noexcept {
  try {
    if (notify) notify(std::string(text));
  } catch (const std::exception&) {
    return;  // There is no memory even for a message.
  }
}

template <typename Step>
bool Measurement::State::attempt(const Step& step) noexcept {
  try {
    step();
    return true;
  } catch (const std::exception& error) {
    failing = true;
    note_failure(error);
    return false;
  }
}

void Measurement::State::note_failure(const std::exception& error) noexcept {
  const bool told = std::exchange(failure_told, true);
  try {
    const bool lacks_memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
    last_failure = lacks_memory ? "there is too little memory to write profiles" : error.what();
    if (told) return;
    tell(directory.deleted()
             ? "the measurement directory " + printable(directory.path()) +
                   " was deleted, so no profile is kept. The program runs on"
             : last_failure + ". The last good checkpoint is kept, and the program runs on");
  } catch (const std::bad_alloc&) {
    if (!told) tell(error.what());
  }
}

RunTotals Measurement::State::totals() const {
  std::unique_lock lock(mutex);
  RunTotals sum = retired_totals;
  sum.write_failed = run->losses.has_dropped() || run->losses.has(LossCause::kNotWritten);
  std::vector<std::shared_ptr<ProcessImage>> images;
  images.reserve(live_images.size());
  for (const auto& entry : live_images) images.push_back(entry.second);
  lock.unlock();
  for (const auto& image : images) add_to_totals(*image, sum);
  return sum;
}

Measurement::Measurement(const RecordSettings& settings, const RunInfo& run, Notify notify)
    : state_(std::make_unique<State>(settings, run, std::move(notify))) {
  try {
    state_->writer = std::thread([state = state_.get()] { state->run_writer(); });
  } catch (const std::system_error& error) {
    state_->tell("cannot start a thread for checkpoints: " + errno_text(error.code().value()) +
                 ". The profiles will be written when the run ends");
  }
}

Measurement::~Measurement() {
  complete_files(true);
  // Other ranks may be about to write their first files there.
  if (state_->retired_totals.processes == 0 && !state_->shared)
    state_->directory.remove_if_unused();
}

const std::string& Measurement::directory() const { return state_->directory.path(); }

void Measurement::add_module(const fnbounds::ModuleDescription& module) {
  const auto recorded = state_->modules.add(module);
  // At once, while the file is still the one that runs, and so that it can be let go. A JIT's names
  // are yet to come.
  if (module.kind != fnbounds::ModuleKind::kJit && !module.named) {
    state_->names.save(module, recorded->entry);
  }
}

std::shared_ptr<ProcessRecorder> Measurement::begin_process(const ProcessInfo& process) {
  const auto image = std::make_shared<ProcessImage>(state_->run, process);
  {
    const std::lock_guard lock(state_->mutex);
    if (state_->new_images.size() >= kMaxNewImages) state_->drop_ended_images();
    state_->new_images.push_back(image);
    state_->live_images.emplace(image.get(), image);
  }
  state_->run->request(&Requests::images);
  return ProcessImage::recorder_for(image);
}

void Measurement::note_loss(LossCause cause, std::string_view detail) {
  state_->run->losses.note(cause, detail);
}

bool Measurement::has_loss(LossCause cause) const { return state_->run->losses.has(cause); }

void Measurement::request_checkpoint() { state_->run->request(&Requests::checkpoint); }

RunTotals Measurement::totals() const { return state_->totals(); }

void Measurement::complete_files(bool hurried) {
  const std::lock_guard lock(state_->finishing);
  if (std::exchange(state_->finished, true)) return;
  state_->run->request(&Requests::stop);
  if (state_->writer.joinable()) state_->writer.join();
  state_->write_or_tell(Pass::kFinal);
  // The first pass has freed memory, if that is what some images lacked.
  if (!state_->writers.empty()) state_->write_or_tell(Pass::kLastAttempt);
  state_->names.finish(SteadyClock::now() + (hurried ? kHurriedNamesTime : kNamesTime));
  LossAccount& losses = state_->run->losses;
  if (!state_->writers.empty()) losses.note(LossCause::kNotWritten, state_->last_failure);
  // If even the list cannot be written, the mark that stays tells reports of the loss.
  state_->attempt([&] {
    state_->mark.save(losses.list());
    if (!losses.has_dropped() && !losses.has(LossCause::kNotWritten)) state_->mark.remove();
  });
}

RunTotals Measurement::finish(bool hurried) {
  complete_files(hurried);
  RunTotals sum = totals();
  try {
    std::optional<Mount> saved_names;
    if (state_->pack) saved_names.emplace(directory(), state_->pack);
    sum.losses = state_->run->losses.list();
    sum.top_functions = state_->hot_functions.top(kTopFunctions, state_->modules, directory());
  } catch (const std::bad_alloc&) {
    sum.top_functions.clear();  // The summary can do without.
  }
  return sum;
}

}  // namespace hpcsample::output
