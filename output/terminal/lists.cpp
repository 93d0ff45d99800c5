#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <map>

#include "fnbounds/base/text.hpp"
#include "output/analysis/quantity.hpp"
#include "output/analysis/short_name.hpp"
#include "output/analysis/source_files.hpp"
#include "output/terminal/page.hpp"

namespace hpcsample::report {
namespace {

void print_line_table(const Page& page, const std::vector<LineTotal>& lines, SourceFiles& sources) {
  std::vector<Row> rows;
  for (const LineTotal& line : lines) {
    const Cost& cost = line.costs[page.request.metric];
    const std::string& file = page.names[line.source.file];
    Row row{.figures = {page.percent(cost.self),
                        page.value(cost.self),
                        {percent_text(cost.inclusive, page.total)}},
            .indent = fmt::format("{}:{}  ", elided(base_name(file), page.screen.width() / 4),
                                  line.source.line),
            .name = page.names.name(line.function)};
    if (const auto text = sources.line(file, line.source.line)) {
      row.detail = text->substr(std::min(text->find_first_not_of(' '), text->size()));
      if (sources.changed_since_run(file)) row.mark = "[file changed since the run]";
    }
    rows.push_back(std::move(row));
  }
  page.screen.table({"", "self", "total", "line"}, rows);
}

/// `missing` is the value of the code that has no lines.
void advise_on_missing_lines(const Page& page, double missing) {
  const CallTree& tree = page.data.lines;
  double unreadable = 0;
  for (Node node = 1; node < tree.size(); ++node) {
    const SourceSite& site = page.names[tree.site(node)];
    if (site.source.line == 0 && page.names[site.function].unreadable) {
      unreadable += tree.self(page.request.metric)[node];
    }
  }
  page.screen.paragraph(unreadable > missing / 2
                            ? "Its debug information is there, but cannot be read. The note at "
                              "the top says why."
                            : "Compile with -g, or install the libraries' debug files.");
}

}  // namespace

void print_flat(const Page& page) {
  std::vector<Row> rows;
  std::size_t hidden = 0;
  double hidden_value = 0;
  for (const FunctionTotal& total :
       function_totals(page.data.functions, page.names, page.request.metric)) {
    const Cost& cost = total.costs[page.request.metric];
    if (cost.inclusive == 0) continue;
    if (cost.inclusive >= page.least(0.5)) {
      rows.push_back(page.row_for(total));
    } else {
      ++hidden;
      hidden_value += cost.self;
    }
  }
  if (hidden > 0) {
    rows.push_back({.figures = {page.percent(hidden_value), page.value(hidden_value), {}, {}},
                    .name = fmt::format("({} more; see --min-percent)", grouped(hidden))});
  }
  page.screen.heading("Functions, by " + page.metric.name);
  page.screen.table({"", "self", "", "total", "function"}, rows);
}

void print_top_python_lines(const Page& page) {
  constexpr std::size_t kMostLines = 3;
  const std::size_t metric = page.request.metric;
  const CallTree& tree = page.data.lines;
  const auto is_python = [&](FunctionId function) {
    return page.names.module(function) == "[python]";
  };
  // What a line has native code do is its own cost: nobody looks for it elsewhere.
  std::vector<Node> innermost(tree.size(), kRoot);
  std::map<std::pair<FunctionId, std::uint32_t>, double> own;
  for (Node node = 1; node < tree.size(); ++node) {
    const SourceSite& site = page.names[tree.site(node)];
    innermost[node] =
        site.source.line != 0 && is_python(site.function) ? node : innermost[tree.parent(node)];
    if (innermost[node] == kRoot) continue;
    const SourceSite& line = page.names[tree.site(innermost[node])];
    own[{line.function, line.source.line}] += tree.self(metric)[node];
  }
  if (own.empty()) return;
  std::vector<LineTotal> lines;
  for (LineTotal& line : line_totals(tree, page.names, metric)) {
    const auto found = own.find({line.function, line.source.line});
    if (found == own.end() || found->second == 0 || found->second < page.least(2)) continue;
    line.costs[metric].self = found->second;
    lines.push_back(std::move(line));
  }
  if (lines.empty()) return;
  std::stable_sort(lines.begin(), lines.end(), [&](const LineTotal& left, const LineTotal& right) {
    return left.costs[metric].self > right.costs[metric].self;
  });
  lines.resize(std::min(lines.size(), kMostLines));
  SourceFiles sources(page.request.source_path, page.data.measured_at);
  page.screen.heading("Top Python lines with the native code that they call, by " +
                      page.metric.name);
  print_line_table(page, lines, sources);
}

void print_lines(const Page& page) {
  constexpr std::size_t kMostCalls = 15;
  const std::size_t metric = page.request.metric;
  SourceFiles sources(page.request.source_path, page.data.measured_at);
  const double least = std::max(page.least(0.5), std::numeric_limits<double>::min());
  std::vector<LineTotal> own;
  std::vector<LineTotal> calls;
  double with_lines = 0;
  for (LineTotal& line : line_totals(page.data.lines, page.names, metric)) {
    const Cost cost = line.costs[metric];
    with_lines += cost.self;
    if (cost.inclusive >= least) (cost.self >= least ? own : calls).push_back(std::move(line));
  }
  std::stable_sort(calls.begin(), calls.end(), [&](const LineTotal& left, const LineTotal& right) {
    return left.costs[metric].inclusive > right.costs[metric].inclusive;
  });
  if (!page.request.min_percent && calls.size() > kMostCalls) calls.resize(kMostCalls);

  if (!own.empty()) page.screen.heading("Source lines, by their own " + page.metric.name);
  print_line_table(page, own, sources);
  if (!calls.empty())
    page.screen.heading("Source lines, by the " + page.metric.name + " of their calls");
  print_line_table(page, calls, sources);
  if (with_lines < 0.95 * page.total) {
    page.screen.heading(fmt::format("{} is in code without line information.",
                                    percent_text(page.total - with_lines, page.total)));
    advise_on_missing_lines(page, page.total - with_lines);
  }
  const auto has_text = [&](const LineTotal& line) {
    return sources.line(page.names[line.source.file], line.source.line).has_value();
  };
  if (!own.empty() && std::none_of(own.begin(), own.end(), has_text) &&
      std::none_of(calls.begin(), calls.end(), has_text)) {
    page.screen.paragraph(
        fmt::format("{} is not on this machine; --source-path says where to look.",
                    page.names[own.front().source.file]),
        Ink::kFaint);
  }
}

}  // namespace hpcsample::report
