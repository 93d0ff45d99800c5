#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "output/analysis/overview.hpp"
#include "output/analysis/quantity.hpp"
#include "output/analysis/resource_totals.hpp"
#include "output/analysis/short_name.hpp"
#include "output/findings/detectors.hpp"

namespace hpcsample::report {
namespace {

constexpr double kLeastGrowth = 16 << 20;
constexpr double kLeastShareOfPeak = 0.05;
constexpr std::size_t kGrowthParts = 4;
constexpr std::size_t kLeastGrowthSlices = 5;
/// In a shorter run, memory that grows is mostly data that the program is meant to build up, as a
/// compiler or a database does. There it is a finding only if it looks like a leak.
constexpr double kLongRun = 60;
/// The part of the computing that both halves of a leak's time have in common.
constexpr double kLeastRepeated = 0.5;
constexpr std::size_t kRivalNameRoom = 48;

struct Growth {
  double from = 0;  ///< Bytes.
  double to = 0;
  output::TimeSpan span;
};

/// The longest stretch up to the process's last quarter in each part of which its memory grew.
std::optional<Growth> steady_growth(const SlicedValues& resident) {
  const auto is_set = [](float bytes) { return bytes > 0; };
  const auto begin = std::find_if(resident.values.begin(), resident.values.end(), is_set);
  const std::vector<double> bytes(begin, std::find_if_not(begin, resident.values.end(), is_set));
  if (bytes.empty()) return std::nullopt;
  // Where it comes close to its peak: the last slice may have little time, and some of the exit.
  const double peak = *std::max_element(bytes.begin(), bytes.end());
  const double slack = (peak - bytes[bytes.size() / 2]) / 50;
  const std::size_t last =
      std::find_if(bytes.begin(), bytes.end(), [&](double each) { return each >= peak - slack; }) -
      bytes.begin();
  if (4 * (last + 2) < 3 * bytes.size()) return std::nullopt;
  const std::size_t shortest = std::max(kLeastGrowthSlices, bytes.size() / 3);
  for (std::size_t first = 0; first + shortest <= last; ++first) {
    const double growth = bytes[last] - bytes[first];
    const auto at_part = [&](std::size_t part) {
      return bytes[first + (last - first) * part / kGrowthParts];
    };
    bool steady = growth >= std::max(kLeastGrowth, kLeastShareOfPeak * peak);
    for (std::size_t part = 0; part < kGrowthParts; ++part) {
      steady = steady && at_part(part + 1) - at_part(part) >= growth / (2 * kGrowthParts);
    }
    if (!steady) continue;
    const auto end_of = [&](std::size_t slice) {
      return resident.grid.span(begin - resident.values.begin() + slice).end;
    };
    return Growth{bytes[first], bytes[last], {end_of(first), end_of(last)}};
  }
  return std::nullopt;
}

/// The share of the computing that goes to the same functions in both halves of `span`.
double repeated_share(const RunFacts& run, output::TimeSpan span) {
  std::map<FunctionId, std::array<double, 2>> by_function;
  std::array<double, 2> totals{};
  for (const auto& [key, values] : run.data.timeline) {
    if (key.metric != run.cpu || key.activity != ActivityKind::kComputing) continue;
    const output::SliceGrid grid{key.block * kSlicesABlock, key.level};
    for (std::size_t slice = 0; slice < kSlicesABlock; ++slice) {
      const std::uint64_t begin = grid.span(slice).begin;
      if (begin < span.begin || begin >= span.end) continue;
      const std::size_t half = begin < span.begin + (span.end - span.begin) / 2 ? 0 : 1;
      by_function[key.function][half] += values[slice];
      totals[half] += values[slice];
    }
  }
  // A program that mostly waits shows no change of work.
  if (!run.is_well_sampled(run.cpu, std::min(totals[0], totals[1]) / 2)) return 1;
  double shared = 0;
  for (const auto& [function, halves] : by_function) {
    shared += std::min(halves[0] / totals[0], halves[1] / totals[1]);
  }
  return shared;
}

/// Start-up and exit fault as well, but only once.
bool ran_in_both_halves(const Dataset& data, FunctionId function, output::TimeSpan span) {
  bool early = false;
  bool late = false;
  for (auto block = data.timeline.lower_bound({.function = function});
       block != data.timeline.end() && block->first.function == function; ++block) {
    const output::SliceGrid grid{block->first.block * kSlicesABlock, block->first.level};
    for (std::size_t slice = 0; slice < kSlicesABlock; ++slice) {
      if (block->second[slice] == 0) continue;
      (grid.span(slice).begin < span.begin + (span.end - span.begin) / 2 ? early : late) = true;
    }
  }
  return early && late;
}

struct Toucher {
  std::vector<SiteId> path;
  double seconds = 0;      ///< In page faults.
  double all_seconds = 0;  ///< The same for all code that ran throughout.
  /// A path to another function with at least half as much, if there is one.
  std::vector<SiteId> rival;
};

/// The call path that touched most new pages.
Toucher main_toucher(const RunFacts& run, const std::vector<const ProcessSummary*>& processes,
                     output::TimeSpan span) {
  Toucher most;
  std::map<std::vector<SiteId>, double> by_path;
  for (const ProcessSummary* process : processes) {
    most.all_seconds += process->resources.faulting.weight;
    for (const GrowthPath& path : process->resources.faulting.heaviest) {
      if (!path.path.empty()) by_path[path.path] += path.weight;
    }
  }
  for (const auto& [path, seconds] : by_path) {
    if (!ran_in_both_halves(run.data, run.names[path.back()].function, span)) {
      most.all_seconds -= seconds;
    } else if (seconds > most.seconds) {
      most.path = path;
      most.seconds = seconds;
    }
  }
  double rivals_seconds = most.seconds / 2;
  for (const auto& [path, seconds] : by_path) {
    const FunctionId function = run.names[path.back()].function;
    if (most.path.empty() || seconds < rivals_seconds ||
        function == run.names[most.path.back()].function ||
        !ran_in_both_halves(run.data, function, span)) {
      continue;
    }
    most.rival = path;
    rivals_seconds = seconds;
  }
  return most;
}

/// A leak grows while the program repeats the same work, and comes from few call paths. The user
/// must also be able to find them.
bool looks_like_leak(const RunFacts& run, const Toucher& toucher, output::TimeSpan span) {
  const bool is_scattered = toucher.seconds < toucher.all_seconds / 4 &&
                            run.is_well_sampled(run.cpu, 3 * toucher.all_seconds);
  const bool is_nameless = !toucher.path.empty() && !run.place_on(toucher.path);
  return !is_scattered && !is_nameless && repeated_share(run, span) >= kLeastRepeated;
}

}  // namespace

void find_memory_growth(const RunFacts& run, std::vector<Finding>& findings) {
  const ProcessSummary* worst = nullptr;
  Growth most;
  std::vector<const ProcessSummary*> growing;
  for (const ProcessSummary& process : run.data.processes) {
    const std::optional<Growth> growth = steady_growth(process.resources.resident);
    const double life = (process.end_time - process.start_time) / 1e9;
    if (!growth || life < run.elapsed / 2) continue;
    growing.push_back(&process);
    if (growth->to - growth->from <= most.to - most.from) continue;
    most = *growth;
    worst = &process;
  }
  if (worst == nullptr) return;
  const Toucher toucher = main_toucher(run, growing, most.span);
  if (run.elapsed < kLongRun && !looks_like_leak(run, toucher, most.span)) return;
  const double seconds = (most.span.end - most.span.begin) / 1e9;
  // A program that fills a table of fixed size looks the same for its first seconds.
  const std::string outlook = run.elapsed < kLongRun
                                  ? "The run is too short to tell if that would end."
                                  : fmt::format("At that rate it would gain {} in an hour.",
                                                bytes_text((most.to - most.from) / seconds * 3600));
  Finding& finding = findings.emplace_back(Finding{
      .kind = FindingKind::kMemoryGrowth,
      .title = "Memory keeps growing",
      .who = run.data.processes.size() > 1 ? process_label(*worst) : "",
      .evidence =
          fmt::format("Resident memory rose steadily from {} to {} in {}. {}",
                      bytes_text(most.from), bytes_text(most.to), seconds_text(seconds), outlook),
      .advice = "Free or reuse this memory, unless the program needs all of it.",
      .options = {"--view", "resources"}});
  if (growing.size() > 1) {
    finding.who += " and " + counted(growing.size() - 1, "other process", "other processes");
  }
  if (toucher.path.empty()) return;
  const SourceSite& site = run.names[run.place_on(toucher.path).value_or(toucher.path.back())];
  finding.function = site.function;
  finding.source = site.source;
  const std::optional<SiteId> rival = run.place_on(toucher.rival);
  finding.evidence += rival ? fmt::format(" Both this code and {} touch much of the new memory.",
                                          short_name(run.names.name(*rival), kRivalNameRoom))
                            : " This code touches more new memory than any other.";
}

}  // namespace hpcsample::report
