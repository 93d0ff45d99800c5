#include "output/terminal/live.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "output/analysis/overview.hpp"
#include "output/analysis/quantity.hpp"
#include "output/analysis/reshape.hpp"
#include "output/analysis/timeline.hpp"
#include "output/analysis/totals.hpp"
#include "output/terminal/screen.hpp"

namespace hpcsample::report {
namespace {

/// The rows of a frame that list neither a function nor a rank.
constexpr std::size_t kFixedLiveRows = 9;
constexpr std::size_t kMostLiveMembers = 8;

void take_away(ActivitySplit& split, const ActivitySplit& earlier) {
  for (std::size_t index = 0; index < kActivityCount; ++index) {
    split.values[index] = std::max(split.values[index] - earlier.values[index], 0.0);
  }
}

/// "computing 80.0%, MPI 20.0%"
std::string activities_text(const ActivitySplit& split) {
  std::multimap<double, std::string_view, std::greater<>> largest_first;
  for (std::size_t index = 0; index < kActivityCount; ++index) {
    if (split.values[index] > 0.005 * split.total()) {
      largest_first.emplace(split.values[index], kActivityLabels[index]);
    }
  }
  std::string text;
  for (const auto& [value, label] : largest_first) {
    text +=
        fmt::format("{}{} {}", text.empty() ? "" : ", ", label, percent_text(value, split.total()));
  }
  return text;
}

std::vector<Row> live_function_rows(const LiveTotals& totals, std::size_t most) {
  std::multimap<double, std::pair<std::string, std::string>, std::greater<>> largest_first;
  double total = 0;
  for (const auto& [function, value] : totals.functions) {
    total += value;
    if (value > 1e-9) largest_first.emplace(value, function);
  }
  std::vector<Row> rows;
  for (const auto& [value, function] : largest_first) {
    if (rows.size() == most) break;
    rows.push_back({.figures = {{percent_text(value, total), heat(value, total)},
                                {value_text(totals.metric, value)}},
                    .name = function.first,
                    .remark = function.second});
  }
  return rows;
}

/// Of many, those that work most and those that work least.
std::vector<std::string> live_member_lines(const LiveTotals& totals, std::size_t most) {
  std::vector<std::pair<std::string, ActivitySplit>> members;
  for (const auto& [key, split] : totals.members) {
    if (split.total() > 1e-9) members.emplace_back(key.second, split);
  }
  const std::size_t hidden = members.size() > most ? members.size() - most + 1 : 0;
  if (hidden > 0) {
    std::stable_sort(members.begin(), members.end(), [](const auto& one, const auto& other) {
      return one.second.working() > other.second.working();
    });
  }
  std::vector<std::string> lines;
  for (std::size_t index = 0; index < members.size(); ++index) {
    if (hidden > 0 && index == most / 2) {
      lines.push_back(fmt::format("  ({} more, in order of work)", grouped(hidden)));
      index += hidden - 1;
    } else {
      lines.push_back(
          fmt::format("  {:<10} {}", members[index].first, activities_text(members[index].second)));
    }
  }
  return lines;
}

}  // namespace

LiveTotals LiveTotals::of(const Dataset& data, std::size_t metric) {
  const auto wall = data.find_metric(kRealTime);
  LiveTotals totals{.command = overview_of(data).command,
                    .metric = data.metrics[metric],
                    .has_wall_time = wall.has_value(),
                    .run_start = TimeAxis::of(data).origin,
                    .span = {UINT64_MAX, 0},
                    .activities = data.split(wall.value_or(metric))};
  const CallTree tree = without_internals(data.functions, data.names).tree;
  for (const FunctionTotal& total : function_totals(tree, data.names, metric)) {
    totals.functions[{data.names.name(total.function), data.names.module(total.function)}] +=
        total.costs[metric].self;
  }
  for (const ThreadSummary& thread : data.threads) {
    const ProcessSummary& process = data.processes[thread.process];
    totals.members[{process.rank.value_or(-1), process_label(process)}] +=
        thread.splits[wall.value_or(metric)];
    totals.span = {std::min(totals.span.begin, process.start_time),
                   std::max(totals.span.end, process.end_time)};
  }
  if (totals.run_start == 0) totals.run_start = totals.span.begin;
  return totals;
}

LiveTotals LiveTotals::since(const LiveTotals& earlier) const {
  LiveTotals added = *this;
  added.span.begin = earlier.span.end;
  take_away(added.activities, earlier.activities);
  for (auto& [function, value] : added.functions) {
    const auto before = earlier.functions.find(function);
    if (before != earlier.functions.end()) value = std::max(value - before->second, 0.0);
  }
  for (auto& [member, split] : added.members) {
    const auto before = earlier.members.find(member);
    if (before != earlier.members.end()) take_away(split, before->second);
  }
  return added;
}

void print_live_frame(const LiveTotals& totals, const std::string& status, const Style& style,
                      std::size_t rows, std::ostream& out) {
  const auto since_start = [&](std::uint64_t time) {
    return static_cast<double>(std::max(time, totals.run_start) - totals.run_start) / 1e9;
  };
  const std::size_t free_rows = std::max(rows, kFixedLiveRows + 4) - kFixedLiveRows;
  const std::vector<std::string> members =
      live_member_lines(totals, std::clamp<std::size_t>(free_rows / 3, 3, kMostLiveMembers));
  Screen screen(style, out);
  screen.line(totals.command, Ink::kBold);
  screen.line(fmt::format("From {:.1f} s to {:.1f} s of the run", since_start(totals.span.begin),
                          since_start(totals.span.end)));
  screen.line((totals.has_wall_time ? "Wall time" : totals.metric.name) + ": " +
              activities_text(totals.activities));
  screen.heading("Top functions, by " + totals.metric.name);
  screen.table({}, live_function_rows(totals, free_rows - members.size()));
  if (members.size() > 1) {
    screen.heading(totals.members.rbegin()->first.first >= 0 ? "Ranks" : "Processes");
    for (const std::string& line : members) screen.line(line);
  }
  out << '\n';
  if (!status.empty()) screen.line(status, Ink::kFaint);
}

}  // namespace hpcsample::report
