#include "output/analysis/window.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "fnbounds/base/error.hpp"
#include "fnbounds/base/text.hpp"
#include "output/analysis/profile_queue.hpp"
#include "output/analysis/quantity.hpp"
#include "output/format/history.hpp"

namespace hpcsample::report {
namespace {

/// By directory. An end of 0 marks one without slices.
std::vector<output::TimeSpan> find_run_spans(std::size_t directories,
                                             const std::vector<ProfileFile>& files) {
  std::vector<ProfileFile> firsts;
  for (const ProfileFile& file : files) {
    if (firsts.empty() || firsts.back().process != file.process ||
        firsts.back().directory != file.directory) {
      firsts.push_back(file);
    }
  }
  std::vector<output::TimeSpan> runs(directories, {UINT64_MAX, 0});
  ProfileQueue queue(firsts);
  for (const ProfileFile& file : firsts) {
    try {
      const output::Profile profile = queue.take();
      const std::uint64_t start = output::read_run_start(profile);
      if (start == 0 || !profile.extras) continue;
      output::TimeSpan& run = runs[file.directory];
      const std::uint64_t end =
          std::clamp<std::uint64_t>(profile.extras->end_time, start, INT64_MAX);
      run = {std::min(run.begin, start), std::max(run.end, end)};
    } catch (const Error&) {
      continue;  // It is named when its turn comes to be merged.
    }
  }
  return runs;
}

double seconds_between(std::uint64_t begin, std::uint64_t end) {
  return end > begin ? static_cast<double>(end - begin) / 1e9 : 0;
}

}  // namespace

output::TimeSpan snap_to_slices(const WindowRequest& request, output::TimeSpan run) {
  const output::SliceGrid grid = output::SliceGrid::covering(run);
  const std::uint64_t length = run.end - run.begin;
  std::uint64_t from = request.from ? request.from->count() : 0;
  if (request.last) from = length - std::min<std::uint64_t>(request.last->count(), length);
  const std::uint64_t to =
      request.to ? std::min<std::uint64_t>(request.to->count(), length) : length;
  const auto nearest_edge = [&](std::uint64_t offset) {
    return grid.span(grid.slice_at(run.begin + offset + grid.length() / 2)).begin;
  };
  // The run's own ends keep their slices, however little of those they fill.
  const output::TimeSpan span{
      from == 0 ? grid.span(0).begin : nearest_edge(from),
      to == length ? grid.span(grid.slice_at(run.end)).end : nearest_edge(to)};
  return span.begin < span.end ? span : grid.span(grid.slice_at(run.begin + (from + to) / 2));
}

Windows::Windows(const WindowRequest& request, const std::vector<std::string>& directories,
                 const std::vector<ProfileFile>& files) {
  if (!request.is_set() || files.empty()) return;
  if (request.from && request.to && *request.from >= *request.to) {
    throw Error("use the time window", "--to is not later than --from",
                "Both count from the start of the run, as in --from 1.5s --to 30s.");
  }
  const std::vector<output::TimeSpan> runs = find_run_spans(directories.size(), files);
  spans_.resize(runs.size());
  for (std::size_t index = 0; index < runs.size(); ++index) {
    const auto is_there = [&](const ProfileFile& file) { return file.directory == index; };
    if (std::none_of(files.begin(), files.end(), is_there)) continue;
    const std::string action = "use a time window on " + printable(directories[index]);
    const output::TimeSpan run = runs[index];
    if (run.end == 0) {
      throw Error(action,
                  "it has no time slices. hpcrun and earlier releases of hpcsample record none, "
                  "and a running job has them from its first checkpoint",
                  "Leave out --from and --to, or measure again.");
    }
    const double length = seconds_between(run.begin, run.end);
    if (request.from && std::chrono::duration<double>(*request.from).count() >= length) {
      throw Error(action, "the run ended after " + seconds_text(length) + ", before --from",
                  "Times count from the start of the run, and plain numbers are seconds.");
    }
    const output::TimeSpan span = spans_[index] = snap_to_slices(request, run);
    used_.push_back({seconds_between(run.begin, span.begin),
                     std::min(seconds_between(run.begin, span.end), length), length,
                     seconds_between(0, output::SliceGrid::covering(run).length())});
  }
}

bool Windows::narrow(const ProfileFile& file, output::Profile& profile) const {
  if (spans_.empty()) return true;
  if (!output::narrow_to(profile, spans_[file.directory]) || !profile.extras) {
    throw Error("use a time window on " + printable(file.path), "it has no time slices");
  }
  // The first thread has its process's resources, even if it has ended.
  return !profile.values.empty() ||
         (profile.thread == 0 && profile.extras->start_time < profile.extras->end_time);
}

void clip_trace(std::vector<TracePoint>& trace, output::TimeSpan window) {
  std::vector<TracePoint> kept;
  for (std::size_t index = 0; index + 1 < trace.size(); ++index) {
    if (trace[index + 1].time <= window.begin || trace[index].time >= window.end) continue;
    if (!kept.empty()) kept.pop_back();
    kept.push_back({std::max(trace[index].time, window.begin), trace[index].node});
    kept.push_back({std::min(trace[index + 1].time, window.end), kNoNode});
  }
  trace = std::move(kept);
}

std::vector<std::string> describe_windows(const Dataset& data) {
  std::vector<std::string> notes;
  notes.reserve(data.windows.size());
  for (const UsedWindow& window : data.windows) {
    notes.push_back(
        fmt::format("The time window used is {:.2f} s to {:.2f} s of the run's {:.2f} s, in whole "
                    "slices of {}.",
                    window.from, window.to, window.run_length, seconds_text(window.slice_length)));
  }
  return notes;
}

}  // namespace hpcsample::report
