#include "output/analysis/overview.hpp"
#include "output/export/exports.hpp"
#include "output/export/json_writer.hpp"
#include "output/export/units.hpp"

namespace hpcsample::report {

void write_speedscope(const Dataset& data, const ViewRequest& request, std::ostream& out) {
  const NameTable& names = data.names;
  const MetricInfo& metric = data.metrics[request.metric];
  const CallTree tree = cut_as_requested(data.functions, request).tree;
  const RankedTree ranked(tree, request.metric);
  const std::string command = overview_of(data).command;

  KeyIndex frame_numbers;
  std::vector<FunctionId> frames;
  std::vector<double> weights;
  double total = 0;
  JsonWriter json(out);
  const auto write_samples = [&] {
    WholeUnits units = WholeUnits::microseconds_or_events(metric);
    std::vector<std::uint32_t> stack;
    ranked.shape.walk(
        [&](Node node) {
          const FunctionId function = names[tree.site(node)].function;
          const auto [number, added] = frame_numbers.find_or_add(raw(function), frames.size());
          if (added) frames.push_back(function);
          stack.push_back(number);
          if (const double weight = units.next(ranked.self[node]); weight > 0) {
            json.values(stack);
            weights.push_back(weight);
            total += weight;
          }
          return true;
        },
        [&](Node) { stack.pop_back(); });
  };
  const auto write_profile = [&] {
    json.field("type", "sampled").field("name", metric.name + ": " + command);
    json.field("unit", metric.is_time ? "microseconds" : "none");
    json.key("samples").array(write_samples).key("weights").values(weights);
    json.field("startValue", 0).field("endValue", total);
  };
  const auto write_frame = [&](FunctionId function) {
    json.field("name", names.name(function));
    if (names[function].file != TextId::kEmpty) json.field("file", names[names[function].file]);
  };
  json.object([&] {
    json.field("$schema", "https://www.speedscope.app/file-format-schema.json");
    json.field("exporter", "hpcsample").field("name", command);
    json.key("profiles").array([&] { json.object(write_profile); });
    json.key("shared").object([&] { json.key("frames").objects(frames, write_frame); });
  });
  out << '\n';
}

}  // namespace hpcsample::report
