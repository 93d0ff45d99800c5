#include "output/analysis/totals.hpp"

#include <algorithm>
#include <map>

namespace hpcsample::report {
namespace {

constexpr std::uint32_t kNoGroup = UINT32_MAX;

/// Adds each node to `rows[groups[node]]`, then sorts the rows.
template <typename Row>
void add_up(const CallTree& tree, const std::vector<std::uint32_t>& groups, std::size_t order,
            std::vector<Row>& rows) {
  TreeShape shape;
  shape.link(tree.parents());
  for (Row& row : rows) row.costs.resize(tree.metric_count());
  std::vector<std::uint32_t> open(rows.size());
  for (std::size_t metric = 0; metric < tree.metric_count(); ++metric) {
    const std::vector<double> inclusive = tree.inclusive(metric);
    shape.walk(
        [&](Node node) {
          if (groups[node] == kNoGroup) return true;
          Cost& cost = rows[groups[node]].costs[metric];
          cost.self += tree.self(metric)[node];
          if (open[groups[node]]++ == 0) cost.inclusive += inclusive[node];
          return true;
        },
        [&](Node node) {
          if (groups[node] != kNoGroup) --open[groups[node]];
        });
  }
  std::stable_sort(rows.begin(), rows.end(), [order](const Row& left, const Row& right) {
    const Cost& first = left.costs[order];
    const Cost& second = right.costs[order];
    return first.self != second.self ? first.self > second.self
                                     : first.inclusive > second.inclusive;
  });
}

void name_waits(const CallTree& tree, const std::vector<std::uint32_t>& groups,
                std::vector<FunctionTotal>& rows) {
  std::map<std::pair<std::uint32_t, TextId>, double> waits;
  for (const auto& [place, seconds] : tree.waits()) {
    if (groups[place.first] != kNoGroup) waits[{groups[place.first], place.second}] += seconds;
  }
  std::vector<double> longest(rows.size());
  for (const auto& [place, seconds] : waits) {
    if (seconds <= longest[place.first]) continue;
    longest[place.first] = seconds;
    rows[place.first].wait = place.second;
  }
}

}  // namespace

std::vector<FunctionTotal> function_totals(const CallTree& tree, const NameTable& names,
                                           std::size_t metric) {
  std::vector<FunctionTotal> rows;
  std::vector<std::uint32_t> row_of(names.function_count(), kNoGroup);
  std::vector<std::uint32_t> groups(tree.size(), kNoGroup);
  for (Node node = 1; node < tree.size(); ++node) {
    const SourceSite& site = names[tree.site(node)];
    std::uint32_t& row = row_of[raw(site.function)];
    if (row == kNoGroup) {
      row = rows.size();
      rows.push_back({.function = site.function});
    }
    groups[node] = row;
    if (!site.inlined) rows[row].always_inlined = false;
  }
  name_waits(tree, groups, rows);
  add_up(tree, groups, metric, rows);
  return rows;
}

std::vector<LineTotal> line_totals(const CallTree& tree, const NameTable& names,
                                   std::size_t metric) {
  std::vector<LineTotal> rows;
  KeyIndex row_of;
  std::vector<std::uint32_t> groups(tree.size(), kNoGroup);
  for (Node node = 1; node < tree.size(); ++node) {
    const SourceSite& site = names[tree.site(node)];
    if (site.source.line == 0) continue;
    const auto [row, added] =
        row_of.find_or_add(pair_key(raw(site.source.file), site.source.line), rows.size());
    if (added) rows.push_back({.source = site.source, .function = site.function});
    groups[node] = row;
  }
  add_up(tree, groups, metric, rows);
  return rows;
}

}  // namespace hpcsample::report
