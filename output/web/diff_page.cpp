#include <array>

#include "fnbounds/base/text.hpp"
#include "output/web/page_template.hpp"
#include "output/web/page_tree.hpp"
#include "output/web/page_values.hpp"
#include "output/web/web_page.hpp"

namespace hpcsample::report {
namespace {

/// Bit 0 is set if sampling alone could explain the change of the exclusive value, bit 1 for the
/// inclusive one.
std::uint8_t noise_bits(const ChangeRow& row) {
  return (row.self.within_noise() ? 1 : 0) + (row.inclusive.within_noise() ? 2 : 0);
}

std::string packed_bits(const std::vector<std::uint8_t>& all_bits) {
  PackedNumbers packed;
  for (const std::uint8_t bits : all_bits) packed.add(bits);
  return packed.text();
}

void write_noise(const Comparison& comparison, const PageTree& paths, JsonWriter& json) {
  std::vector<std::uint8_t> by_node(paths.tree().size());
  by_node[kRoot] = comparison.total.within_noise() ? 3 : 0;
  for (const ChangeRow& row : comparison.paths) {
    if (paths.is_kept(row.node)) by_node[paths.target()[row.node]] = noise_bits(row);
  }
  std::vector<std::uint8_t> by_name(comparison.names.text_count());
  for (const ChangeRow& row : comparison.functions) by_name[raw(row.name)] = noise_bits(row);
  std::vector<std::uint8_t> by_function;
  by_function.reserve(paths.functions().size());
  for (const FunctionId function : paths.functions()) {
    by_function.push_back(by_name[raw(comparison.names[function].name)]);
  }
  json.field("nodeNoise", packed_bits(by_node)).field("functionNoise", packed_bits(by_function));
}

void write_compared_sides(const Comparison& comparison, JsonWriter& json) {
  json.array([&] {
    for (const ComparedRun* run : {&comparison.before, &comparison.after}) {
      json.object([&] {
        json.field("directory", run->directory).field("command", run->overview.command);
        json.field("runs", run->runs)
            .field("workers", run->workers)
            .field("elapsed", run->overview.elapsed);
      });
    }
  });
}

}  // namespace

void write_web_page(const Comparison& comparison, const DiffPageRequest& request,
                    std::ostream& out) {
  constexpr std::array<std::string_view, 3> kScalingWords = {"", "strong", "weak"};
  const PageTree paths(comparison.tree, comparison.names, comparison.smaller_paths,
                       {.metric = Comparison::kAfter, .min_percent = request.min_percent});
  write_page(out, [&](JsonWriter& json) {
    json.key("diff").object([&] {
      write_compared_sides(comparison, json.key("sides"));
      json.field("scaling", kScalingWords[raw(comparison.scaling)]);
      json.field("workerNoun", comparison.worker_noun).key("notes").array([&] {
        for (const std::string& note : comparison.caveats) json.value(printable(note));
      });
      json.key("verdict").array([&] {
        for (const std::string_view line : split(request.verdict, '\n'))
          json.value(printable(line));
      });
      json.key("operands").array([&] {
        for (const std::string& word : request.operands) json.value(printable(word));
      });
      write_noise(comparison, paths, json);
    });
    json.field("options", request.selecting_words).field("metric", 0).key("metrics").array([&] {
      json.object([&] { write_page_metric(json, comparison.metric); });
    });
    paths.write_fields(json, std::array{comparison.metric, comparison.metric});
    // The page takes the two runs for two threads.
    PackedNumbers values;
    for (const std::size_t side : {Comparison::kBefore, Comparison::kAfter}) {
      pack_path_values(values_of_tree(paths.tree(), comparison.names, side), comparison.metric,
                       values);
    }
    json.key("values").values(std::array{values.text()});
  });
}

}  // namespace hpcsample::report
