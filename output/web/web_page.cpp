#include "output/web/web_page.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "output/analysis/overview.hpp"
#include "output/analysis/source_files.hpp"
#include "output/export/json_document.hpp"
#include "output/export/units.hpp"

namespace hpcsample::report {
namespace {

constexpr std::string_view kPageTemplate =
#include "page_template.inc"
    ;
constexpr std::string_view kDataMarker = "{\"data\": \"goes here\"}";

constexpr std::size_t kTreeBytes = 4'000'000;
constexpr std::size_t kMostListRows = 1000;
constexpr std::uint32_t kContextLines = 4;

/// The nodes with the largest share of any metric, as many as fit into kTreeBytes.
std::vector<bool> heaviest_nodes(const CallTree& tree, const NameTable& names) {
  std::vector<double> shares(tree.size());
  for (std::size_t metric = 0; metric < tree.metric_count(); ++metric) {
    const std::vector<double> inclusive = tree.inclusive(metric);
    for (Node node = 0; node < tree.size() && inclusive[kRoot] > 0; ++node) {
      shares[node] = std::max(shares[node], inclusive[node] / inclusive[kRoot]);
    }
  }
  // A caller's share is never below its callee's, and on a tie it comes first.
  std::vector<Node> order(tree.size() - 1);
  std::iota(order.begin(), order.end(), 1);
  std::stable_sort(order.begin(), order.end(),
                   [&](Node left, Node right) { return shares[left] > shares[right]; });
  const std::size_t node_bytes = 48 + 12 * tree.metric_count();
  std::vector<bool> kept(tree.size());
  std::vector<bool> named(names.function_count());
  std::size_t bytes = 0;
  for (const Node node : order) {
    const FunctionId id = names[tree.site(node)].function;
    bytes += node_bytes;
    if (!named[raw(id)]) {
      bytes += 2 * node_bytes + names.name(id).size() + names[names[id].file].size();
      named[raw(id)] = true;
    }
    if (bytes > kTreeBytes) break;
    kept[node] = true;
  }
  return kept;
}

void write_sources(const Dataset& data, const ViewRequest& request,
                   const std::vector<LineTotal>& hot, JsonWriter& json) {
  std::map<TextId, std::set<std::uint32_t>> wanted;
  for (const LineTotal& line : hot) {
    const std::uint32_t first = std::max(line.source.line, kContextLines + 1) - kContextLines;
    for (std::uint32_t step = 0; step <= 2 * kContextLines; ++step) {
      wanted[line.source.file].insert(first + step);
    }
  }
  SourceFiles sources(request.source_path, data.measured_at);
  json.objects(wanted, [&](const auto& entry) {
    const std::string& file = data.names[entry.first];
    json.field("file", file).field("changed", sources.changed_since_run(file));
    json.key("text").object([&] {
      for (const std::uint32_t number : entry.second) {
        if (const auto text = sources.line(file, number)) json.field(std::to_string(number), *text);
      }
    });
  });
}

/// A row's points are pairs of microseconds and a node of the page's tree, or -1 for a gap.
void write_timeline(const Dataset& data, const std::vector<Node>& target, JsonWriter& json) {
  const std::uint64_t origin = data.trace_origin().value_or(0);
  std::vector<std::size_t> traced;
  for (std::size_t index = 0; index < data.threads.size(); ++index) {
    if (!data.threads[index].trace.empty()) traced.push_back(index);
  }
  json.objects(traced, [&](std::size_t index) {
    json.field("thread", index).key("points").array([&] {
      for (const TracePoint& point : data.threads[index].trace) {
        json.value((point.time - origin) / 1000);
        json.value(point.node == kNoNode ? -1 : std::int64_t{target[point.node]} - 1);
      }
    });
  });
}

}  // namespace

void write_web_page(const Dataset& data, const ViewRequest& request, std::ostream& out) {
  Reshaped requested = cut_as_requested(data.functions, request);
  const Reshaped shown =
      keeping(requested.tree, heaviest_nodes(requested.tree, data.names), data.smaller_paths);
  for (Node& node : requested.target) node = shown.target[node];
  const JsonDocument document(data, request.metric, shown.tree, kMostListRows);

  const std::size_t marker = kPageTemplate.find(kDataMarker);
  out << kPageTemplate.substr(0, marker);
  JsonWriter json(out);
  json.object([&] {
    document.write_fields(json);
    json.key("labels").values(thread_labels(data));
    write_sources(data, request, document.lines(), json.key("sources"));
    write_timeline(data, requested.target, json.key("timeline"));
  });
  out << kPageTemplate.substr(marker + kDataMarker.size());
}

}  // namespace hpcsample::report
