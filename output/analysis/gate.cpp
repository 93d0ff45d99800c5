#include "output/analysis/gate.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "fnbounds/base/error.hpp"
#include "output/analysis/quantity.hpp"
#include "output/analysis/short_name.hpp"

namespace hpcsample::report {
namespace {

bool rose_by_more(const Change& change, double percent) {
  // Sums of the same values in another order differ in their last bits.
  return change.difference() > change.before * (percent / 100 + 1e-9);
}

/// The rows that rose most: those beyond noise, or else the one that is likeliest.
std::vector<std::size_t> rows_that_grew(const Comparison& comparison) {
  constexpr std::size_t kMostNamed = 5;
  constexpr double kLeastPartOfRise = 0.05;
  std::vector<std::size_t> rows;
  std::optional<std::size_t> largest;
  for (std::size_t row = 0; row < comparison.functions.size() && rows.size() < kMostNamed; ++row) {
    const Change& own = comparison.functions[row].self;
    if (own.difference() <= 0) continue;
    if (!largest) largest = row;
    if (!own.within_noise() &&
        own.difference() >= kLeastPartOfRise * comparison.total.difference()) {
      rows.push_back(row);
    }
  }
  if (rows.empty() && largest) rows.push_back(*largest);
  return rows;
}

std::string from_and_to(const MetricInfo& metric, const Change& change) {
  return fmt::format("from {} to {}", value_text(metric, change.before),
                     value_text(metric, change.after));
}

}  // namespace

Verdict judge(const Comparison& comparison, double limit_percent) {
  for (const ComparedRun* side : {&comparison.before, &comparison.after}) {
    if (side->incomplete.empty()) continue;
    throw Error("apply --fail-above",
                side->incomplete + " lacks a part of its run, so its total is too small",
                "`hpcsample report` says what is missing. Measure that run again.");
  }
  const Change& total = comparison.total;
  if (total.before == 0 && total.after == 0) {
    throw Error("apply --fail-above",
                "no run has any " + comparison.metric.name + " in what was selected",
                "Check --focus and the other selecting options against `hpcsample report`.");
  }
  Verdict verdict{.limit_percent = limit_percent,
                  .failed = rose_by_more(total, limit_percent) && !total.within_noise()};
  if (verdict.failed) verdict.grew = rows_that_grew(comparison);
  return verdict;
}

std::string verdict_text(const Comparison& comparison, const Verdict& verdict) {
  constexpr std::size_t kLongestName = 120;
  const Change& total = comparison.total;
  const MetricInfo& metric = comparison.metric;
  std::string text =
      fmt::format("{}: {}{} went {}", verdict.failed ? "FAILED" : "Passed", metric.name,
                  comparison.selection.empty() ? "" : " of " + comparison.selection,
                  from_and_to(metric, total));
  if (total.before > 0) text += fmt::format(" ({:+.1f}%)", 100 * total.difference() / total.before);
  if (!rose_by_more(total, verdict.limit_percent)) {
    return text + fmt::format(", and the limit is +{:g}%.\n", verdict.limit_percent);
  }
  text += fmt::format(", which is above the limit of +{:g}%", verdict.limit_percent);
  if (!verdict.failed) {
    return text +
           fmt::format(" but within the noise of {}. Longer runs, or more of them, would tell.\n",
                       value_text(metric, total.noise));
  }
  text += ".\n";
  for (const std::size_t index : verdict.grew) {
    const ChangeRow& row = comparison.functions[index];
    text +=
        fmt::format("  {} grew by {}, {}{}\n", short_name(comparison.names[row.name], kLongestName),
                    value_text(metric, row.self.difference()), from_and_to(metric, row.self),
                    row.self.within_noise() ? " (within noise)" : "");
  }
  return text;
}

}  // namespace hpcsample::report
