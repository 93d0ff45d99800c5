#include "output/web/page_values.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "output/analysis/overview.hpp"

namespace hpcsample::report {
namespace {

void write_thread_table(const Dataset& data, JsonWriter& json) {
  json.key("processes").array([&] {
    for (const ProcessSummary& process : data.processes) {
      json.array([&] {
        json.value(process.rank).value(process.pid).value(process.program).value(process.host);
      });
    }
  });
  PackedNumbers threads;
  PackedNumbers splits;
  for (const ThreadSummary& thread : data.threads) {
    threads.add(thread.process);
    threads.add(thread.number);
    threads.add(4 * raw(thread.kind) + (thread.sliced_values ? 2 : 0) + (thread.values ? 1 : 0));
    for (std::size_t metric = 0; metric < data.metrics.size(); ++metric) {
      for (const double value : thread.splits[metric].values) {
        splits.add(value, data.metrics[metric]);
      }
    }
  }
  PackedNumbers set_aside;
  for (const ThreadSummary& thread : data.set_aside) {
    set_aside.add(thread.process);
    set_aside.add(thread.number);
    set_aside.add(4 * raw(thread.kind));
  }
  json.field("threads", threads.text()).field("splits", splits.text());
  json.field("setAside", set_aside.text()).key("labels").values(thread_labels(data));
}

/// A row a thread, and then one for their sum if some threads have no values of their own.
std::string packed_metric(const Dataset& data, const PageTree& paths, std::size_t metric) {
  PackedNumbers packed;
  bool all_have_values = is_known_by_thread(data, metric);
  for (const ThreadSummary& thread : data.threads) {
    std::vector<PathValue> values;
    if (thread.values) {
      for (PathValue value : *thread.values) {
        value.node = paths.target()[value.node];
        if (value.metric == metric) values.push_back(value);
      }
    } else {
      all_have_values = false;
    }
    pack_path_values(std::move(values), data.metrics[metric], packed);
  }
  std::vector<PathValue> sum;
  if (!all_have_values) sum = values_of_tree(data.lines, data.names, metric);
  for (PathValue& value : sum) value.node = paths.target()[value.node];
  pack_path_values(std::move(sum), data.metrics[metric], packed);
  return packed.text();
}

std::vector<PathValue> on_axis(const std::vector<PathValue>& all, std::size_t metric,
                               const PageTree& paths, const TimeAxis& axis) {
  std::vector<PathValue> values;
  for (PathValue value : all) {
    if (value.metric != metric) continue;
    const std::uint64_t begin = output::SliceGrid{value.slice, value.level}.span(0).begin;
    value.slice = std::min<std::uint64_t>(axis.grid.slice_at(begin), axis.size() - 1);
    value.node = paths.target()[value.node];
    values.push_back(value);
  }
  return values;
}

/// Like packed_metric(). The last row is empty unless the slices add up to the whole run.
void write_sliced_metric(const Dataset& data, const PageTree& paths, const TimeAxis& axis,
                         std::size_t metric, JsonWriter& json) {
  PackedNumbers packed;
  std::vector<PathValue> sum = on_axis(data.other_sliced_values, metric, paths, axis);
  bool all_have_values = true;
  for (const ThreadSummary& thread : data.threads) {
    std::vector<PathValue> values;
    if (thread.sliced_values) values = on_axis(*thread.sliced_values, metric, paths, axis);
    all_have_values = all_have_values && thread.sliced_values;
    sum.insert(sum.end(), values.begin(), values.end());
    pack_path_values(std::move(values), data.metrics[metric], packed, true);
  }
  const double total = data.lines.total(metric);
  double missing = total;
  for (const PathValue& value : sum) missing -= value.value;
  const bool has_sum = std::abs(missing) <= 1e-4 * total;
  if (all_have_values || !has_sum) sum.clear();
  pack_path_values(std::move(sum), data.metrics[metric], packed, true);
  json.field("hasSum", has_sum).field("values", packed.text());
}

void write_axis(const Dataset& data, const PageTree& paths, const TimeAxis& axis,
                JsonWriter& json) {
  const auto first_edge = static_cast<std::int64_t>(axis.grid.span(0).begin - axis.origin);
  json.field("start", axis.edges.front()).field("end", axis.edges.back());
  json.field("firstEdge", static_cast<double>(first_edge) / 1e9).field("slices", axis.size());
  json.field("sliceLength", static_cast<double>(axis.grid.length()) / 1e9);
  json.key("metrics").array([&] {
    for (std::size_t metric = 0; metric < data.metrics.size(); ++metric) {
      json.object([&] { write_sliced_metric(data, paths, axis, metric, json); });
    }
  });
}

/// Traces know no lines, so any node of the page with the same functions will do.
std::vector<Node> page_nodes_of_functions(const Dataset& data, const PageTree& paths) {
  CallTree functions = data.functions;
  std::vector<Node> merged(data.lines.size(), kRoot);
  std::vector<Node> page_nodes(functions.size(), kRoot);
  for (Node node = 1; node < data.lines.size(); ++node) {
    merged[node] = functions.child(merged[data.lines.parent(node)],
                                   data.names[data.lines.site(node)].without_line);
    page_nodes.resize(functions.size(), kRoot);
    Node& chosen = page_nodes[merged[node]];
    if (chosen == kRoot || paths.is_kept(node)) chosen = paths.target()[node];
  }
  return page_nodes;
}

/// For each traced thread: its index, its number of points, and for each point the microseconds
/// since the one before and its node. The root marks a gap.
std::string packed_traces(const Dataset& data, const PageTree& paths, const TimeAxis& axis) {
  const std::optional<std::uint64_t> first_point = data.trace_origin();
  if (!first_point) return {};
  const std::uint64_t origin = axis.size() > 0 ? axis.origin : *first_point;
  const std::vector<Node> page_nodes = page_nodes_of_functions(data, paths);
  PackedNumbers packed;
  for (std::size_t index = 0; index < data.threads.size(); ++index) {
    const std::vector<TracePoint>& trace = data.threads[index].trace;
    if (trace.empty()) continue;
    packed.add(index);
    packed.add(trace.size());
    std::uint64_t before = 0;
    for (const TracePoint& point : trace) {
      const std::uint64_t time = (std::max(point.time, origin) - origin) / 1000;
      packed.add(time - before);
      packed.add(point.node == kNoNode ? kRoot : page_nodes[point.node]);
      before = time;
    }
  }
  return packed.text();
}

}  // namespace

void write_page_threads(const Dataset& data, const PageTree& paths, const TimeAxis& axis,
                        JsonWriter& json) {
  write_thread_table(data, json);
  json.key("values").array([&] {
    for (std::size_t metric = 0; metric < data.metrics.size(); ++metric) {
      json.value(packed_metric(data, paths, metric));
    }
  });
  json.field("traces", packed_traces(data, paths, axis));
  if (axis.size() > 0) json.key("axis").object([&] { write_axis(data, paths, axis, json); });
}

bool is_known_by_thread(const Dataset& data, std::size_t metric) {
  return std::all_of(data.threads.begin(), data.threads.end(), [&](const ThreadSummary& thread) {
    return !thread.values || thread.splits[metric].total() == 0 ||
           std::any_of(thread.values->begin(), thread.values->end(),
                       [&](const PathValue& value) { return value.metric == metric; });
  });
}

std::vector<PathValue> values_of_tree(const CallTree& tree, const NameTable& names,
                                      std::size_t metric) {
  std::vector<ActivityKind> activities(tree.size(), ActivityKind::kComputing);
  std::vector<PathValue> values;
  for (Node node = 1; node < tree.size(); ++node) {
    const SourceSite& site = names[tree.site(node)];
    ActivityKind activity = activities[node] =
        activity_below(activities[tree.parent(node)], names[site.function].role, site.inlined);
    if (tree.self(metric)[node] == 0) continue;
    const TextId wait = tree.main_wait(node);
    if (activity == ActivityKind::kComputing) activity = activity_of_system_call(names[wait]);
    values.push_back({.value = tree.self(metric)[node],
                      .node = node,
                      .activity = activity,
                      .blocked = wait != TextId::kEmpty});
  }
  return values;
}

void pack_path_values(std::vector<PathValue> values, const MetricInfo& metric,
                      PackedNumbers& packed, bool sliced) {
  const auto key = [](const PathValue& value) {
    return std::tie(value.node, value.activity, value.blocked, value.slice);
  };
  std::sort(values.begin(), values.end(),
            [&](const PathValue& left, const PathValue& right) { return key(left) < key(right); });
  std::vector<PathValue> sums;
  for (const PathValue& value : values) {
    if (!sums.empty() && key(sums.back()) == key(value)) {
      sums.back().value += value.value;
    } else {
      sums.push_back(value);
    }
  }
  packed.add(sums.size());
  Node before = kRoot;
  for (const PathValue& sum : sums) {
    packed.add(sum.node - before);
    packed.add(2 * raw(sum.activity) + (sum.blocked ? 1 : 0));
    if (sliced) packed.add(sum.slice);
    packed.add(sum.value, metric);
    before = sum.node;
  }
}

}  // namespace hpcsample::report
