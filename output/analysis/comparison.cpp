#include "output/analysis/comparison.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "fnbounds/base/error.hpp"
#include "fnbounds/base/text.hpp"
#include "output/analysis/namesakes.hpp"
#include "output/analysis/noise.hpp"
#include "output/analysis/quantity.hpp"
#include "output/analysis/reshape.hpp"
#include "output/analysis/totals.hpp"

namespace hpcsample::report {
namespace {

/// One run of a side, and which of its metrics is compared.
struct SideRun {
  const Dataset* data = nullptr;
  std::size_t metric = 0;
  double scale = 1;
};

/// All runs' paths in one tree, with a metric for each run.
CallTree merge_runs(const std::vector<SideRun>& runs, NameTable& names) {
  std::vector<const NameTable*> tables;
  tables.reserve(runs.size());
  for (const SideRun& run : runs) tables.push_back(&run.data->names);
  const std::vector<std::vector<std::string>> common_names = names_across_runs(tables);
  CallTree merged(runs.size());
  for (std::size_t index = 0; index < runs.size(); ++index) {
    const SideRun& run = runs[index];
    const CallTree& tree = run.data->functions;
    std::vector<std::optional<SiteId>> sites(common_names[index].size());
    std::vector<Node> target(tree.size());
    for (Node node = 1; node < tree.size(); ++node) {
      const std::size_t function = raw(run.data->names[tree.site(node)].function);
      std::optional<SiteId>& site = sites[function];
      if (!site) site = names.add_placeholder(common_names[index][function]);
      target[node] = merged.child(target[tree.parent(node)], *site);
      merged.add(target[node], index, run.scale * tree.self(run.metric)[node]);
    }
  }
  return merged;
}

/// The threads that share the work, in all ranks.
std::size_t working_threads(const Dataset& data, std::size_t metric, const Overview& overview) {
  return std::max<std::size_t>(overview.ranks, 1) *
         std::max<std::size_t>(data.thread_balance[metric].members.size(), 1);
}

ComparedRun describe_side(std::span<const Dataset> runs, const std::string& label,
                          std::vector<std::string>& notes) {
  ComparedRun side{printable(runs.front().directories.front()), overview_of(runs.front()),
                   runs.size()};
  side.workers = working_threads(runs.front(), runs.front().choose_metric(""), side.overview);
  side.overview.elapsed = 0;
  for (const Dataset& run : runs) {
    const Overview overview = overview_of(run);
    const std::string directory = printable(run.directories.front());
    side.overview.elapsed += overview.elapsed / runs.size();
    if (run.unfinished || !run.skipped.empty() || overview.unfinished > 0)
      side.incomplete = directory;
    const std::string prefix = runs.size() == 1 ? label : fmt::format("{} ({})", label, directory);
    for (const std::string& note : caveats(run))
      notes.push_back(fmt::format("{}: {}", prefix, note));
    if (overview.ranks != side.overview.ranks) {
      notes.push_back(fmt::format("{}: It has {}, but {} has {}.", prefix,
                                  counted(overview.ranks, "rank"), side.directory,
                                  side.overview.ranks));
    }
  }
  return side;
}

void count_workers(Comparison& comparison) {
  ComparedRun& first = comparison.before;
  ComparedRun& second = comparison.after;
  const bool only_ranks = first.workers == std::max<std::size_t>(first.overview.ranks, 1) &&
                          second.workers == std::max<std::size_t>(second.overview.ranks, 1);
  comparison.worker_noun =
      only_ranks && first.overview.ranks + second.overview.ranks > 0 ? "rank" : "thread";
  if (comparison.scaling != Scaling::kNone && first.workers == second.workers) {
    throw Error("measure scaling",
                fmt::format("both runs have {}", counted(first.workers, comparison.worker_noun)),
                "Compare runs of two sizes, or leave out --scaling.");
  }
  if (comparison.scaling == Scaling::kWeak) {
    first.scale = 1.0 / first.workers;
    second.scale = 1.0 / second.workers;
  }
}

void rank_changes(std::vector<ChangeRow>& rows) {
  const auto size = [](const ChangeRow& row) {
    return std::pair(std::abs(row.self.difference()), std::abs(row.inclusive.difference()));
  };
  std::stable_sort(rows.begin(), rows.end(), [&](const ChangeRow& left, const ChangeRow& right) {
    return size(left) > size(right);
  });
}

/// Fills in the comparison's tree and rows from `tree`, which has a metric for each run.
void list_changes(const std::vector<SideRun>& runs, const CallTree& tree, Comparison& comparison) {
  std::vector<Estimate> estimates;
  std::vector<std::vector<double>> inclusive;
  for (const SideRun& run : runs) {
    const MetricInfo& metric = run.data->metrics[run.metric];
    estimates.push_back({0, run.scale * metric.unfocused_total, run.scale * metric.quantum});
    inclusive.push_back(tree.inclusive(inclusive.size()));
  }
  const auto before = std::span(estimates).first(comparison.before.runs);
  const auto after = std::span(estimates).last(comparison.after.runs);
  const auto change = [&](auto value_in) {
    for (std::size_t run = 0; run < runs.size(); ++run) estimates[run].value = value_in(run);
    return Change{mean_of(before), mean_of(after), noise_between(before, after)};
  };
  const NameTable& names = comparison.names;
  comparison.total = change([&](std::size_t run) { return inclusive[run][kRoot]; });
  for (Node node = 1; node < tree.size(); ++node) {
    const ChangeRow row{node, names[names[tree.site(node)].function].name,
                        change([&](std::size_t run) { return tree.self(run)[node]; }),
                        change([&](std::size_t run) { return inclusive[run][node]; })};
    comparison.tree.child(tree.parent(node), tree.site(node));  // It gets the same number.
    comparison.tree.add(node, Comparison::kBefore, row.self.before);
    comparison.tree.add(node, Comparison::kAfter, row.self.after);
    if (row.inclusive.before + row.inclusive.after > 0) comparison.paths.push_back(row);
  }
  for (const FunctionTotal& total : function_totals(tree, names, runs.size() - 1)) {
    const ChangeRow row{kNoNode, names[total.function].name,
                        change([&](std::size_t run) { return total.costs[run].self; }),
                        change([&](std::size_t run) { return total.costs[run].inclusive; })};
    if (row.inclusive.before + row.inclusive.after > 0) comparison.functions.push_back(row);
  }
  rank_changes(comparison.paths);
  rank_changes(comparison.functions);
}

}  // namespace

bool Change::within_noise() const {
  // Sums of the same values in another order differ in their last bits.
  return std::abs(difference()) <= noise + 1e-9 * before;
}

Comparison compare(std::span<const Dataset> before, std::span<const Dataset> after,
                   const std::string& metric, Scaling scaling, std::size_t depth) {
  const Dataset& first = before.front();
  const Dataset& second = after.front();
  std::size_t chosen = first.choose_metric(metric);
  if (metric.empty() && !second.find_metric(first.metrics[chosen].name)) {
    chosen = first.find_metric(second.metrics[second.choose_metric("")].name).value_or(chosen);
  }
  Comparison comparison{
      .metric = first.metrics[chosen], .scaling = scaling, .selection = first.selection};
  comparison.before = describe_side(before, "Before", comparison.caveats);
  comparison.after = describe_side(after, "After", comparison.caveats);
  count_workers(comparison);
  std::vector<SideRun> runs;
  for (const auto& [side, scale] :
       {std::pair(before, comparison.before.scale), std::pair(after, comparison.after.scale)}) {
    for (const Dataset& data : side) {
      runs.push_back({&data, data.choose_metric(comparison.metric.name), scale});
    }
  }
  list_changes(runs, cut(merge_runs(runs, comparison.names), 0, depth, 0).tree, comparison);
  return comparison;
}

}  // namespace hpcsample::report
