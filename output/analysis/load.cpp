#include "output/analysis/load.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>

#include "fnbounds/base/error.hpp"
#include "fnbounds/base/file_stamp.hpp"
#include "fnbounds/base/text.hpp"
#include "output/analysis/merger.hpp"
#include "output/analysis/namesakes.hpp"
#include "output/analysis/profile_files.hpp"
#include "output/analysis/profile_queue.hpp"
#include "output/analysis/thread_kind.hpp"
#include "output/analysis/window.hpp"
#include "output/format/reader.hpp"
#include "output/names/resolver.hpp"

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

/// Names say that a run has ranks only if it has more than one. So this gives up, with nothing, on
/// finding processes with and without a rank although `has_ranks` was not set.
std::optional<Dataset> merge_files(const std::vector<std::string>& directories,
                                   const std::vector<ProfileFile>& files, bool has_ranks,
                                   output::NameResolver& resolver, const Windows& windows,
                                   const LoadOptions& options) {
  Dataset data{.directories = directories, .selection = options.selection.description};
  Merger merger(data, resolver, options.selection);
  if (options.traces == TraceDetail::kOverview) merger.keep_path_values();
  ProfileQueue queue(files);
  bool saw_ranked = false;
  bool saw_unranked = false;
  for (std::size_t index = 0; index < files.size(); ++index) {
    if (options.progress) options.progress(index, files.size());
    try {
      output::Profile profile = queue.take();
      // hpcrun's version 2 cannot tell rank 0 from none.
      const bool is_ambiguous = profile.version == output::FileVersion::k2 && !profile.extras;
      if (is_ambiguous && has_ranks && !profile.rank) profile.rank = 0;
      (profile.rank ? saw_ranked : saw_unranked) = true;
      if (saw_ranked && saw_unranked && !has_ranks) return std::nullopt;
      const bool is_launcher = belongs_to_launcher(profile, has_ranks);
      if (is_selected(options.selection, profile, is_launcher) &&
          windows.narrow(files[index], profile)) {
        merger.add(files[index], profile, is_launcher,
                   trace_points_for(options.traces, index, files.size()));
      }
      ++data.profile_count;
    } catch (const Error& error) {
      data.skipped.emplace_back(error.what());
    }
  }
  merger.finish();
  return data;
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

}  // namespace

Dataset load(const std::vector<std::string>& directories, const LoadOptions& options) {
  const ProfileSelection& selection = options.selection;
  // Before the profiles, since a run may finish meanwhile.
  const bool unfinished = std::any_of(directories.begin(), directories.end(), [](const auto& path) {
    return !output::list_unfinished_marks(path).empty();
  });
  const std::vector<ProfileFile> all_files = find_profiles(directories);
  std::vector<ProfileFile> files;
  std::copy_if(
      all_files.begin(), all_files.end(), std::back_inserter(files),
      [&](const ProfileFile& file) { return !selection.rank || selection.rank(file.rank); });

  const Windows windows(selection.window, directories, files);
  std::vector<std::string> warnings;
  output::NameResolver resolver({}, [&](const std::string& text) { warnings.push_back(text); });
  const auto merge = [&](const LoadOptions& how) {
    std::optional<Dataset> data =
        merge_files(directories, files, all_files.back().rank > 0, resolver, windows, how);
    if (!data) data = merge_files(directories, files, true, resolver, windows, how);
    return std::move(data).value();
  };
  Dataset data = merge(options);
  check_readable(data);
  if (data.threads.empty() && !data.set_aside.empty()) {
    // They drown nothing when there is nothing else.
    LoadOptions everything = options;
    everything.selection.all_threads = true;
    data = merge(everything);
  }
  if (data.threads.empty()) refuse_selection(selection, all_files);
  if (data.metrics.empty()) {
    throw Error("report on " + printable(directories.front()), "its profiles hold no metric");
  }
  tell_functions_apart(data.names);
  data.unfinished = unfinished;
  data.windows = windows.used();
  data.warnings = std::move(warnings);
  const std::uint64_t start = data.processes.front().start_time;
  data.measured_at = start != 0 ? start : modification_time(files.front().path);
  return data;
}

}  // namespace hpcsample::report
