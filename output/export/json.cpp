#include "output/export/exports.hpp"
#include "output/export/json_document.hpp"
#include "output/export/json_writer.hpp"
#include "output/export/units.hpp"

namespace hpcsample::report {
namespace {

constexpr int kDiffVersion = 1;
constexpr std::array<std::string_view, 3> kScalingKeys = {"none", "strong", "weak"};

void write_change(JsonWriter& json, const Change& change) {
  json.object([&] {
    json.field("before", change.before).field("after", change.after);
    json.field("noise", change.noise).field("within_noise", change.within_noise());
  });
}

void write_compared_run(JsonWriter& json, const ComparedRun& run) {
  json.object([&] {
    json.field("directory", run.directory).field("command", run.overview.command);
    json.field("workers", run.workers).field("elapsed_seconds", run.overview.elapsed);
    json.field("runs", run.runs);
  });
}

}  // namespace

void write_json(const Dataset& data, const ViewRequest& request, std::ostream& out) {
  const CallTree tree = cut_as_requested(data.functions, request).tree;
  const JsonDocument document(data, request.metric, tree, SIZE_MAX);
  JsonWriter json(out);
  json.object([&] { document.write_fields(json); });
  out << '\n';
}

void write_json(const Comparison& comparison, std::ostream& out) {
  std::vector<std::optional<std::size_t>> row_of(comparison.tree.size());
  for (std::size_t row = 0; row < comparison.paths.size(); ++row) {
    row_of[comparison.paths[row].node] = row;
  }
  JsonWriter json(out);
  const auto write_row = [&](const ChangeRow& row) {
    json.field("name", comparison.names[row.name]);
    if (row.node != kNoNode) json.field("parent", row_of[comparison.tree.parent(row.node)]);
    write_change(json.key("self"), row.self);
    write_change(json.key("inclusive"), row.inclusive);
  };
  json.object([&] {
    json.field("format", "hpcsample-diff").field("version", kDiffVersion);
    json.field("metric", comparison.metric.name);
    json.field("unit", comparison.metric.is_time ? "seconds" : "events");
    json.field("scaling", kScalingKeys[raw(comparison.scaling)]);
    write_compared_run(json.key("before"), comparison.before);
    write_compared_run(json.key("after"), comparison.after);
    write_change(json.key("total"), comparison.total);
    if (const auto& verdict = comparison.verdict) {
      json.key("gate").object([&] {
        json.field("limit_percent", verdict->limit_percent).field("failed", verdict->failed);
        json.key("grew").objects(verdict->grew,
                                 [&](std::size_t row) { write_row(comparison.functions[row]); });
      });
    }
    json.key("functions").objects(comparison.functions, write_row);
    json.key("paths").objects(comparison.paths, write_row);
  });
  out << '\n';
}

}  // namespace hpcsample::report
