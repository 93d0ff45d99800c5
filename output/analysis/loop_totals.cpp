#include "output/analysis/loop_totals.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "fnbounds/base/text.hpp"

namespace hpcsample::report {
namespace {

/// Parents come before their children.
LoopTable group_copies(const NameTable& names) {
  LoopTable table{.row_of = {std::nullopt}};
  std::map<std::tuple<std::optional<std::size_t>, FunctionId, TextId, std::uint64_t>, std::size_t>
      rows;
  for (std::uint32_t id = 1; id < names.loop_count(); ++id) {
    const NamedLoop& loop = names[LoopId{id}];
    const std::optional<std::size_t> parent = table.row_of[raw(loop.parent)];
    const std::uint64_t place = loop.source.line != 0 ? loop.source.line : raw(loop.header);
    const auto [row, added] =
        rows.try_emplace({parent, loop.function, loop.source.file, place}, table.rows.size());
    if (added) table.rows.push_back({parent, parent ? table.rows[*parent].depth + 1 : 0, loop});
    table.row_of.emplace_back(row->second);
  }
  return table;
}

/// By node: the loop that its value counts for as that loop's own.
std::vector<LoopId> owning_loops(const CallTree& tree, const NameTable& names) {
  std::vector<LoopId> loops(tree.size());
  std::vector<ActivityKind> activities(tree.size());
  for (Node node = 1; node < tree.size(); ++node) {
    const SourceSite& site = names[tree.site(node)];
    const Node parent = tree.parent(node);
    activities[node] = activity_below(activities[parent], names[site.function].role, site.inlined);
    if (activities[node] != ActivityKind::kComputing) continue;
    loops[node] = site.loop != LoopId::kNone ? site.loop : loops[parent];
  }
  return loops;
}

void add_inclusive(const CallTree& tree, const NameTable& names, LoopTable& table) {
  std::vector<std::vector<double>> inclusive;
  inclusive.reserve(tree.metric_count());
  for (std::size_t metric = 0; metric < tree.metric_count(); ++metric) {
    inclusive.push_back(tree.inclusive(metric));
  }
  std::vector<std::uint32_t> open(table.rows.size());
  const auto innermost = [&](Node node) { return table.row_of[raw(names[tree.site(node)].loop)]; };
  TreeShape shape;
  shape.link(tree.parents());
  shape.walk(
      [&](Node node) {
        for (auto row = innermost(node); row; row = table.rows[*row].parent) {
          if (open[*row]++ > 0) continue;
          for (std::size_t metric = 0; metric < inclusive.size(); ++metric) {
            table.rows[*row].costs[metric].inclusive += inclusive[metric][node];
          }
        }
        return true;
      },
      [&](Node node) {
        for (auto row = innermost(node); row; row = table.rows[*row].parent) --open[*row];
      });
}

void add_own(const CallTree& tree, const NameTable& names, std::size_t order, LoopTable& table) {
  const std::vector<LoopId> owners = owning_loops(tree, names);
  std::vector<double> own(names.loop_count());
  for (Node node = 1; node < tree.size(); ++node) {
    const auto row = table.row_of[raw(owners[node])];
    if (!row) continue;
    own[raw(owners[node])] += tree.self(order)[node];
    for (std::size_t metric = 0; metric < tree.metric_count(); ++metric) {
      table.rows[*row].costs[metric].self += tree.self(metric)[node];
    }
  }
  std::vector<double> largest(table.rows.size(), -1);
  for (std::uint32_t id = 0; id < names.loop_count(); ++id) {
    const auto index = table.row_of[id];
    if (!index) continue;
    LoopTotal& row = table.rows[*index];
    const NamedLoop& loop = names[LoopId{id}];
    const double self = row.costs[order].self;
    ++row.copies;
    if (self > 0) row.vector_share += loop.body.vector_share() * own[id] / self;
    if (own[id] <= largest[*index]) continue;
    largest[*index] = own[id];
    row.main_copy = loop;
    if (self == 0) row.vector_share = loop.body.vector_share();
  }
}

/// Leaves out the loops without any value.
LoopTable in_ranked_order(const LoopTable& table, std::size_t metric) {
  std::vector<Node> parents = {kRoot};
  std::vector<double> weights = {0};
  for (const LoopTotal& row : table.rows) {
    parents.push_back(row.parent ? *row.parent + 1 : kRoot);
    weights.push_back(row.costs[metric].self);
  }
  for (Node node = parents.size() - 1; node != kRoot; --node)
    weights[parents[node]] += weights[node];
  TreeShape shape;
  shape.link(parents, weights);
  LoopTable ranked;
  std::vector<std::optional<std::size_t>> places(table.rows.size());
  shape.walk(
      [&](Node node) {
        LoopTotal row = table.rows[node - 1];
        const auto has_value = [](const Cost& cost) { return cost.inclusive > 0; };
        if (std::none_of(row.costs.begin(), row.costs.end(), has_value)) return false;
        if (row.parent) row.parent = places[*row.parent];
        row.vector_share = std::min(row.vector_share, 1.0);
        places[node - 1] = ranked.rows.size();
        ranked.rows.push_back(std::move(row));
        return true;
      },
      [](Node) {});
  for (const auto& row : table.row_of) ranked.row_of.push_back(row ? places[*row] : std::nullopt);
  return ranked;
}

}  // namespace

LoopTable loop_totals(const CallTree& lines, const NameTable& names, std::size_t metric) {
  LoopTable table = group_copies(names);
  if (table.rows.empty()) return table;
  for (LoopTotal& row : table.rows) row.costs.resize(lines.metric_count());
  add_inclusive(lines, names, table);
  add_own(lines, names, metric, table);
  return in_ranked_order(table, metric);
}

std::string loop_label(const NamedLoop& loop, const NameTable& names) {
  if (loop.source.line == 0) return fmt::format("{:#x}", raw(loop.header));
  return fmt::format("{}:{}", base_name(names[loop.source.file]), loop.source.line);
}

}  // namespace hpcsample::report
