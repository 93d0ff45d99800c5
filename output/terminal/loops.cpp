#include <fmt/core.h>

#include <algorithm>

#include "output/analysis/loop_totals.hpp"
#include "output/analysis/quantity.hpp"
#include "output/analysis/short_name.hpp"
#include "output/analysis/source_files.hpp"
#include "output/terminal/page.hpp"

namespace hpcsample::report {
namespace {

Cell count_cell(std::uint32_t count) { return {count == 0 ? "-" : grouped(count)}; }

std::string loop_marks(const NamedLoop& loop) {
  std::string marks = loop.approximate ? "[approximate]" : "";
  if (loop.body.strided_accesses == 0) return marks;
  if (!marks.empty()) marks += " ";
  return marks + (loop.body.stride == 0 ? "[variable stride]"
                                        : fmt::format("[stride {} B]", grouped(loop.body.stride)));
}

Row loop_row(const Page& page, const LoopTable& table, const LoopTotal& total,
             SourceFiles& sources) {
  constexpr std::size_t kDeepestIndent = 8;
  const NamedLoop& loop = total.main_copy;
  const fnbounds::LoopBody& body = loop.body;
  const Cost& cost = total.costs[page.request.metric];
  Row row = page.row_for(loop.function, false, TextId::kEmpty);
  row.figures = {page.percent(cost.self),
                 {percent_text(cost.inclusive, page.total)},
                 {fmt::format("{:.0f}%", 100 * total.vector_share)},
                 count_cell(body.vector_bits),
                 count_cell(body.divisions),
                 count_cell(body.gathers),
                 count_cell(body.calls)};
  row.indent = std::string(std::min(total.depth, kDeepestIndent), ' ');
  const std::string label = elided(loop_label(loop, page.names), page.screen.width() / 4);
  // A nest names its function once.
  if (total.parent && table.rows[*total.parent].main_copy.function == loop.function) {
    row.name = label;
    row.remark.clear();
  } else {
    row.indent += label + "  ";
  }
  row.mark = loop_marks(loop);
  const std::string& file = page.names[loop.source.file];
  if (const auto text =
          loop.source.line == 0 ? std::nullopt : sources.line(file, loop.source.line)) {
    row.detail = text->substr(std::min(text->find_first_not_of(' '), text->size()));
    if (sources.changed_since_run(file)) row.mark += "[file changed since the run]";
  }
  return row;
}

}  // namespace

void print_loops(const Page& page) {
  SourceFiles sources(page.request.source_path, page.data.measured_at);
  const LoopTable table = loop_totals(page.data.lines, page.names, page.request.metric);
  std::vector<Row> rows;
  double in_loops = 0;
  for (const LoopTotal& total : table.rows) {
    const Cost& cost = total.costs[page.request.metric];
    in_loops += cost.self;
    if (cost.inclusive == 0 || cost.inclusive < page.least(0.5)) continue;
    if (total.depth >= page.request.depth.value_or(SIZE_MAX)) continue;
    rows.push_back(loop_row(page, table, total, sources));
  }
  page.screen.heading("Loops, by " + page.metric.name);
  page.screen.table({"self", "total", "vector", "bits", "div", "gather", "calls", "loop"}, rows);
  if (rows.empty()) {
    page.screen.paragraph(
        "No loop was found. A measurement by hpcrun or by an older hpcsample has loops only while "
        "its binaries are there, and interpreted or generated code has none.",
        Ink::kPlain, 2);
    return;
  }
  page.screen.heading(fmt::format("These loops and smaller ones compute for {} of the {}.",
                                  percent_text(in_loops, page.total), page.metric.name));
  page.screen.paragraph(
      "The column vector is the share of a loop's arithmetic instructions that work on whole "
      "vectors, "
      "and bits is their width. The columns div, gather and calls count instructions in its body.",
      Ink::kFaint);
}

}  // namespace hpcsample::report
