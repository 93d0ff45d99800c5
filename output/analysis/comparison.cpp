#include "output/analysis/comparison.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "fnbounds/base/error.hpp"
#include "fnbounds/base/text.hpp"
#include "output/analysis/quantity.hpp"
#include "output/analysis/reshape.hpp"
#include "output/analysis/totals.hpp"

namespace hpcsample::report {
namespace {

void add_run(const Dataset& data, std::size_t metric, double scale, std::size_t side,
             Comparison& comparison) {
  const CallTree& tree = data.functions;
  std::vector<Node> target(tree.size());
  for (Node node = 1; node < tree.size(); ++node) {
    const SiteId site = comparison.names.add_placeholder(data.names.name(tree.site(node)));
    target[node] = comparison.tree.child(target[tree.parent(node)], site);
    comparison.tree.add(target[node], side, scale * tree.self(metric)[node]);
  }
}

/// The threads that share the work, in all ranks.
std::size_t working_threads(const Dataset& data, std::size_t metric, const Overview& overview) {
  return std::max<std::size_t>(overview.ranks, 1) *
         std::max<std::size_t>(data.thread_balance[metric].members.size(), 1);
}

void count_workers(const Dataset& before, const Dataset& after, Comparison& comparison) {
  ComparedRun& first = comparison.before;
  ComparedRun& second = comparison.after;
  first.workers = working_threads(before, before.choose_metric(""), first.overview);
  second.workers = working_threads(after, after.choose_metric(""), second.overview);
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

/// A value is a sum of samples whose number is about Poisson-distributed.
void list_changes(double before_quantum, double after_quantum, Comparison& comparison) {
  constexpr double kDeviationsFor99Percent = 2.576;
  const auto change = [&](double before, double after) {
    return Change{
        before, after,
        kDeviationsFor99Percent * std::sqrt(before * before_quantum + after * after_quantum)};
  };
  const CallTree& tree = comparison.tree;
  const NameTable& names = comparison.names;
  const std::vector<double> before = tree.inclusive(Comparison::kBefore);
  const std::vector<double> after = tree.inclusive(Comparison::kAfter);
  comparison.total = change(before[kRoot], after[kRoot]);
  for (Node node = 1; node < tree.size(); ++node) {
    if (before[node] + after[node] == 0) continue;
    comparison.paths.push_back(
        {node, names[names[tree.site(node)].function].name,
         change(tree.self(Comparison::kBefore)[node], tree.self(Comparison::kAfter)[node]),
         change(before[node], after[node])});
  }
  for (const FunctionTotal& total : function_totals(tree, names, Comparison::kAfter)) {
    const Cost& first = total.costs[Comparison::kBefore];
    const Cost& second = total.costs[Comparison::kAfter];
    if (first.inclusive + second.inclusive == 0) continue;
    comparison.functions.push_back({kNoNode, names[total.function].name,
                                    change(first.self, second.self),
                                    change(first.inclusive, second.inclusive)});
  }
  rank_changes(comparison.paths);
  rank_changes(comparison.functions);
}

}  // namespace

bool Change::within_noise() const { return std::abs(difference()) <= noise; }

Comparison compare(const Dataset& before, const Dataset& after, const std::string& metric,
                   Scaling scaling, std::size_t depth) {
  std::size_t before_metric = before.choose_metric(metric);
  if (metric.empty() && !after.find_metric(before.metrics[before_metric].name)) {
    before_metric =
        before.find_metric(after.metrics[after.choose_metric("")].name).value_or(before_metric);
  }
  Comparison comparison{.metric = before.metrics[before_metric],
                        .scaling = scaling,
                        .before = {printable(before.directories.front()), overview_of(before)},
                        .after = {printable(after.directories.front()), overview_of(after)}};
  const std::size_t after_metric = after.choose_metric(comparison.metric.name);
  count_workers(before, after, comparison);
  add_run(before, before_metric, comparison.before.scale, Comparison::kBefore, comparison);
  add_run(after, after_metric, comparison.after.scale, Comparison::kAfter, comparison);
  comparison.tree = cut(comparison.tree, Comparison::kAfter, depth, 0).tree;
  for (const std::string& note : caveats(before)) comparison.caveats.push_back("Before: " + note);
  for (const std::string& note : caveats(after)) comparison.caveats.push_back("After: " + note);
  list_changes(before.metrics[before_metric].quantum * comparison.before.scale,
               after.metrics[after_metric].quantum * comparison.after.scale, comparison);
  return comparison;
}

}  // namespace hpcsample::report
