#include "output/analysis/load.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <mutex>
#include <set>
#include <utility>

#include "fnbounds/base/error.hpp"
#include "fnbounds/base/file_stamp.hpp"
#include "fnbounds/base/text.hpp"
#include "output/analysis/efficiency.hpp"
#include "output/analysis/merged_report.hpp"
#include "output/analysis/merger.hpp"
#include "output/analysis/namesakes.hpp"
#include "output/analysis/path_values.hpp"
#include "output/analysis/profile_files.hpp"
#include "output/analysis/profile_queue.hpp"
#include "output/analysis/shared_merge.hpp"
#include "output/analysis/thread_kind.hpp"
#include "output/analysis/window.hpp"
#include "output/format/reader.hpp"
#include "output/names/resolver.hpp"
#include "output/pack/plain_data.hpp"

namespace hpcsample::report {
namespace {

constexpr std::size_t kOverviewThreads = 256;
constexpr std::size_t kOverviewPoints = 400'000;

bool is_selected(const ProfileSelection& selection, const output::Profile& profile,
                 bool is_launcher) {
  if (selection.rank && (is_launcher || !selection.rank(profile.rank.value_or(0)))) return false;
  if (selection.thread && !selection.thread(static_cast<int>(profile.thread))) return false;
  return !selection.process || selection.process(profile.pid, profile.program_name);
}

/// An overview shows evenly spaced threads. The stride is odd, or it would always meet the same
/// thread of each rank.
std::size_t trace_points_for(TraceDetail detail, std::size_t index, std::size_t files) {
  if (detail != TraceDetail::kOverview) return detail == TraceDetail::kFull ? SIZE_MAX : 0;
  const std::size_t stride = (files + kOverviewThreads - 1) / kOverviewThreads | 1;
  return index % stride == 0 ? kOverviewPoints / std::min(files, kOverviewThreads) : 0;
}

std::uint64_t modification_time(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 ? FileStamp::of(status).modified : 0;
}

using Measurements = std::deque<output::OpenMeasurement>;

/// What all parts of a merge use.
struct MergeInput {
  const Measurements& measurements;
  const std::vector<std::string>& directories;
  const std::vector<ProfileFile>& files;
  output::NameResolver& resolver;
  const Windows& windows;
  /// File names tell that only if there is more than one rank.
  bool has_ranks = false;
};

/// Gives up on finding processes with and without a rank although `has_ranks` was not set.
MergedPart merge_files(const MergeInput& input, std::size_t first, std::size_t end,
                       std::size_t parts, const LoadOptions& options) {
  const std::vector<ProfileFile>& files = input.files;
  const bool has_ranks = input.has_ranks;
  MergedPart part{{.directories = input.directories, .selection = options.selection.description}};
  Dataset& data = part.data;
  Merger merger(data, input.resolver, options.selection);
  if (options.traces == TraceDetail::kOverview) merger.keep_path_values();
  // Reading ahead hides the time that it takes to open a file, and a pack's need no opening.
  const bool is_packed = output::Mount::find(input.directories.front()).has_value();
  ProfileQueue queue({files.data() + first, end - first},
                     is_packed ? 0 : std::max<std::size_t>(2, ProfileQueue::kMostReaders / parts));
  for (std::size_t index = first; index < end; ++index) {
    if (options.progress && first == 0) options.progress(index * files.size() / end, files.size());
    try {
      output::Profile profile = queue.take();
      // hpcrun's version 2 cannot tell rank 0 from none.
      const bool is_ambiguous = profile.version == output::FileVersion::k2 && !profile.extras;
      if (is_ambiguous && has_ranks && !profile.rank) profile.rank = 0;
      (profile.rank ? part.saw_ranked : part.saw_unranked) = true;
      if (part.saw_ranked && part.saw_unranked && !has_ranks) break;
      const bool is_launcher = belongs_to_launcher(profile, has_ranks);
      if (is_selected(options.selection, profile, is_launcher) &&
          input.windows.narrow(files[index], profile)) {
        merger.add(files[index], profile, is_launcher,
                   trace_points_for(options.traces, index, files.size()));
      } else if (options.selection.thread && !is_launcher) {
        merger.pass_over(files[index], profile);
      }
      ++data.profile_count;
    } catch (const Error& error) {
      data.skipped.emplace_back(error.what());
    }
  }
  merger.finish();
  for (const output::OpenMeasurement& measurement : input.measurements) {
    for (std::string& fault : measurement.faults()) data.skipped.push_back(std::move(fault));
  }
  return part;
}

MergedPart merge_on(output::Peers& peers, const MergeInput& input, const LoadOptions& options) {
  return merge_in_parts(input.files, peers,
                        [&](std::size_t first, std::size_t end, std::size_t parts) {
                          return merge_files(input, first, end, parts, options);
                        });
}

/// A few kinds of run show only in the first merge how they have to be merged. This process then
/// does it again alone.
Dataset settle(MergedPart sum, MergeInput input, LoadOptions options) {
  output::Peers alone;
  if (sum.saw_ranked && sum.saw_unranked && !std::exchange(input.has_ranks, true)) {
    sum = merge_on(alone, input, options);
  }
  if (!sum.is_whole) sum = merge_files(input, 0, input.files.size(), 1, options);
  if (sum.data.threads.empty() && !sum.data.set_aside.empty()) {
    options.selection.all_threads = true;  // They drown nothing when there is nothing else.
    sum = merge_files(input, 0, input.files.size(), 1, options);
  }
  for (Balance& ranks : sum.data.rank_balance) {
    if (ranks.members.size() < 2 || ranks.members.back().number == ranks.members.front().number)
      ranks = {};
  }
  if (options.traces == TraceDetail::kOverview) limit_path_values(sum.data);
  return std::move(sum.data);
}

/// Each part and each peer may have met the same fault.
void drop_repeats(std::vector<std::string>& messages) {
  std::set<std::string> seen;
  std::erase_if(messages, [&](const std::string& message) { return !seen.insert(message).second; });
}

[[noreturn]] void refuse_selection(const ProfileSelection& selection,
                                   const std::vector<ProfileFile>& files) {
  std::uint32_t last_thread = 0;
  for (const ProfileFile& file : files) last_thread = std::max(last_thread, file.thread);
  throw Error("report on " + selection.description, "no profile matches",
              fmt::format("The profiles are of ranks {} to {} and threads 0 to {}; --view threads "
                          "lists them with their processes.",
                          files.front().rank, files.back().rank, last_thread));
}

void check_readable(const Dataset& data) {
  if (data.profile_count > 0 || data.skipped.empty()) return;
  throw Error("report on " + printable(data.directories.front()),
              data.skipped.size() == 1
                  ? "its one profile is unreadable"
                  : fmt::format("all its {} profiles are unreadable", data.skipped.size()),
              data.skipped.front());
}

/// Only the first peer lists the directories: a job's are large, and may change meanwhile.
std::vector<ProfileFile> find_profiles_once(const std::vector<std::string>& directories,
                                            output::Peers& peers) {
  if (peers.size() == 1) return find_profiles(directories);
  return output::plain::decode<std::vector<ProfileFile>>(
      peers.from_first([&] { return output::plain::encode(find_profiles(directories)); }), "list");
}

void keep_single_profiles(const std::set<std::string>& wanted, std::vector<ProfileFile>& files) {
  std::set<std::size_t> narrowed;
  for (const ProfileFile& file : files) {
    if (wanted.contains(file.path)) narrowed.insert(file.directory);
  }
  std::erase_if(files, [&](const ProfileFile& file) {
    return narrowed.contains(file.directory) && !wanted.contains(file.path);
  });
}

/// Adds what is known only of the whole.
void conclude(Dataset& data, const MergeInput& input, const ProfileSelection& selection,
              const std::vector<ProfileFile>& all_files) {
  const std::vector<std::string>& directories = input.directories;
  drop_repeats(data.skipped);
  drop_repeats(data.warnings);
  check_readable(data);
  if (data.threads.empty()) refuse_selection(selection, all_files);
  if (data.metrics.empty()) {
    throw Error("report on " + printable(directories.front()), "its profiles hold no metric");
  }
  tell_functions_apart(data.names);
  data.windows = input.windows.used();
  data.parallel = summarise_parallel_use(data);
  data.measured_at = data.processes.front().start_time;
  if (data.measured_at == 0) data.measured_at = modification_time(input.files.front().path);
  if (data.measured_at == 0) data.measured_at = modification_time(directories.front());
}

Dataset merge_all(const Measurements& measurements, output::Peers& peers,
                  const LoadOptions& options) {
  const ProfileSelection& selection = options.selection;
  std::vector<std::string> directories;
  directories.reserve(measurements.size());
  for (const output::OpenMeasurement& each : measurements) directories.push_back(each.path());
  // Before the profiles, since a run may finish meanwhile.
  const bool unfinished = peers.rank() == 0 &&
                          std::any_of(directories.begin(), directories.end(), [](const auto& path) {
                            return !output::list_unfinished_marks(path).empty();
                          });
  std::vector<ProfileFile> all_files = find_profiles_once(directories, peers);
  keep_single_profiles(options.single_profiles, all_files);
  std::vector<ProfileFile> files;
  std::copy_if(
      all_files.begin(), all_files.end(), std::back_inserter(files),
      [&](const ProfileFile& file) { return !selection.rank || selection.rank(file.rank); });

  std::optional<Windows> windows;
  peers.together([&] { windows.emplace(selection.window, directories, files); });
  std::mutex mutex;
  std::vector<std::string> warnings;
  output::NameResolver resolver({.region_lines = options.region_lines},
                                [&](const std::string& text) {
                                  const std::lock_guard lock(mutex);
                                  warnings.push_back(text);
                                });
  for (const output::OpenMeasurement& each : measurements) {
    if (each.is_merged()) resolver.use_kept_names(each.path());
  }
  const MergeInput input{measurements, directories, files,
                         resolver,     *windows,    all_files.back().rank > 0};
  MergedPart sum = merge_on(peers, input, options);
  const std::vector<std::string> all_warnings =
      peers.exchange(output::plain::encode(std::exchange(warnings, {})));
  Dataset data;
  peers.together([&] {
    if (peers.rank() != 0) return;
    data = settle(std::move(sum), input, options);
    for (const std::string& bytes : all_warnings) {
      const auto more = output::plain::decode<std::vector<std::string>>(bytes, "list");
      data.warnings.insert(data.warnings.end(), more.begin(), more.end());
    }
    data.warnings.insert(data.warnings.end(), warnings.begin(), warnings.end());
    data.unfinished = unfinished;
    data.losses = output::read_losses(directories);
    conclude(data, input, selection, all_files);
  });
  if (options.kept_names != nullptr) *options.kept_names = resolver.kept_names();
  return data;
}

}  // namespace

Dataset load_opened(const Measurements& measurements, const LoadOptions& options) {
  output::Peers alone;
  std::string fault;
  if (measurements.size() == 1) {
    if (auto stored = read_stored_summary(measurements.front(), options, fault))
      return std::move(*stored);
  }
  Dataset data =
      merge_all(measurements, options.peers != nullptr ? *options.peers : alone, options);
  if (!fault.empty()) data.warnings.insert(data.warnings.begin(), fault);
  return data;
}

Dataset load(const std::vector<std::string>& directories, const LoadOptions& options) {
  output::Peers alone;
  Measurements measurements;
  for (const std::string& path : directories) {
    measurements.emplace_back(path, options.peers != nullptr ? *options.peers : alone);
  }
  return load_opened(measurements, options);
}

}  // namespace hpcsample::report
