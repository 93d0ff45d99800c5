#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "output/analysis/overview.hpp"
#include "output/analysis/quantity.hpp"
#include "output/analysis/resource_totals.hpp"
#include "output/findings/detectors.hpp"

namespace hpcsample::report {
namespace {

constexpr double kLeastGrowth = 16 << 20;
constexpr double kLeastShareOfPeak = 0.05;
constexpr std::size_t kGrowthParts = 4;
constexpr std::size_t kLeastGrowthSlices = 5;
/// A program that builds up its data, as a compiler does, touches new memory from many places. Over
/// a run longer than this, that is a risk too.
constexpr double kLongRun = 60;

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
  std::optional<SiteId> site;
  double seconds = 0;      ///< In page faults.
  double all_seconds = 0;  ///< The same for all code that ran throughout.
};

/// The line of the program's that touched most new pages.
Toucher main_toucher(const RunFacts& run, const std::vector<const ProcessSummary*>& processes,
                     output::TimeSpan span) {
  Toucher most;
  std::map<SiteId, double> by_site;
  for (const ProcessSummary* process : processes) {
    most.all_seconds += process->resources.faulting.weight;
    for (const GrowthPath& path : process->resources.faulting.heaviest) {
      if (!path.path.empty()) by_site[path.path.back()] += path.weight;
    }
  }
  for (const auto& [site, seconds] : by_site) {
    if (!ran_in_both_halves(run.data, run.names[site].function, span)) {
      most.all_seconds -= seconds;
    } else if (seconds > most.seconds) {
      most.site = site;
      most.seconds = seconds;
    }
  }
  return most;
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
  const bool is_scattered = toucher.seconds < toucher.all_seconds / 3 &&
                            run.is_well_sampled(run.cpu, 3 * toucher.all_seconds);
  if (is_scattered && run.elapsed < kLongRun) return;
  const double seconds = (most.span.end - most.span.begin) / 1e9;
  Finding& finding = findings.emplace_back(Finding{
      .kind = FindingKind::kMemoryGrowth,
      .title = "Memory keeps growing",
      .who = run.data.processes.size() > 1 ? process_label(*worst) : "",
      .evidence = fmt::format("Resident memory rose steadily from {} to {} in {}, or {} an hour.",
                              bytes_text(most.from), bytes_text(most.to), seconds_text(seconds),
                              bytes_text((most.to - most.from) / seconds * 3600)),
      .advice = "Unless the data is meant to pile up, free or reuse it: a longer run may run out.",
      .options = {"--view", "resources"}});
  if (growing.size() > 1) finding.who += fmt::format(" and {} more", growing.size() - 1);
  if (!toucher.site) return;
  finding.function = run.names[*toucher.site].function;
  finding.source = run.names[*toucher.site].source;
  finding.evidence +=
      fmt::format(" Of the code that ran throughout, this has {} of the page faults' time.",
                  percent_text(toucher.seconds, toucher.all_seconds));
}

}  // namespace hpcsample::report
