#include "output/web/page_loops.hpp"

#include "output/analysis/loop_totals.hpp"
#include "output/web/packed_numbers.hpp"

namespace hpcsample::report {
namespace {

/// `numbers` is by LoopId.
std::string packed_node_loops(const CallTree& tree, const NameTable& names,
                              const std::vector<std::uint32_t>& numbers) {
  std::vector<ActivityKind> activities(tree.size(), ActivityKind::kComputing);
  PackedNumbers packed;
  for (Node node = 1; node < tree.size(); ++node) {
    const SourceSite& site = names[tree.site(node)];
    activities[node] =
        activity_below(activities[tree.parent(node)], names[site.function].role, site.inlined);
    packed.add(2 * numbers[raw(site.loop)] +
               (activities[node] == ActivityKind::kComputing ? 1 : 0));
  }
  return packed.text();
}

void write_loop_copy(const NamedLoop& loop, JsonWriter& json) {
  const fnbounds::LoopBody& body = loop.body;
  json.field("vectorShare", body.vector_share()).field("bits", body.vector_bits);
  json.field("divisions", body.divisions).field("gathers", body.gathers).field("calls", body.calls);
  json.field("stride", body.strided_accesses > 0 ? std::optional(body.stride) : std::nullopt);
  json.field("approximate", loop.approximate);
}

}  // namespace

void write_page_loops(const Dataset& data, const PageTree& paths, JsonWriter& json) {
  const NameTable& names = data.names;
  const LoopTable table = loop_totals(data.lines, names, 0);
  json.key("rows").objects(table.rows, [&](const LoopTotal& row) {
    const NamedLoop& loop = row.main_copy;
    json.field("parent", row.parent).field("function", paths.number(loop.function));
    json.field("label", loop_label(loop, names));
    json.field("file", names[loop.source.file]).field("line", loop.source.line);
  });
  std::vector<std::uint32_t> numbers(table.row_of.size());
  std::uint32_t count = 0;
  json.key("copies").array([&] {
    for (std::uint32_t id = 0; id < numbers.size(); ++id) {
      if (!table.row_of[id]) continue;
      numbers[id] = ++count;
      json.object([&] {
        json.field("row", table.row_of[id]);
        write_loop_copy(names[LoopId{id}], json);
      });
    }
  });
  json.field("nodes", count > 0 ? packed_node_loops(paths.tree(), names, numbers) : "");
}

}  // namespace hpcsample::report
