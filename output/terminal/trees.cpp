#include <fmt/core.h>

#include <algorithm>

#include "output/analysis/namesakes.hpp"
#include "output/analysis/quantity.hpp"
#include "output/analysis/reshape.hpp"
#include "output/terminal/page.hpp"

namespace hpcsample::report {
namespace {

constexpr std::size_t kTopDownDepth = 200;
constexpr std::size_t kBottomUpDepth = 6;

/// Two columns a level while that leaves the names room, then one, then the depth as a number.
void indent_rows(const std::vector<OutlineRow>& lines, std::size_t width, std::vector<Row>& rows) {
  const std::size_t room = width / 4;
  std::size_t deepest = 0;
  for (const OutlineRow& line : lines) deepest = std::max<std::size_t>(deepest, line.depth);
  const std::size_t step = 2 * deepest <= room ? 2 : 1;
  for (std::size_t index = 0; index < lines.size(); ++index) {
    const std::size_t depth = lines[index].depth;
    rows[index].indent =
        step * depth <= room ? std::string(step * depth, ' ') : fmt::format("{:>{}} ", depth, room);
  }
}

void print_limits(const Page& page, const std::vector<OutlineRow>& lines, double default_percent) {
  const double percent = page.request.min_percent.value_or(default_percent);
  std::string text;
  if (percent > 0) text = fmt::format("Paths under {}% are hidden (--min-percent). ", percent);
  if (std::any_of(lines.begin(), lines.end(), [](const OutlineRow& line) { return line.cut; })) {
    text += "[...] marks where the depth limit cuts (--depth).";
  }
  page.screen.paragraph(text, Ink::kFaint);
}

}  // namespace

void print_top_down(const Page& page) {
  constexpr double kDefaultPercent = 0.5;
  const ViewRequest& request = page.request;
  const CallTree tree =
      starting_at(page.data.functions, [&](SiteId site) {
        return !request.focus || is_accepted(page.names, page.names[site].function, request.focus);
      }).tree;
  const std::vector<OutlineRow> lines =
      top_down(tree, page.names, request.metric,
               {request.depth.value_or(kTopDownDepth), page.least(kDefaultPercent)});
  std::vector<Row> rows;
  std::vector<TextId> modules;  // Along the current path.
  for (const OutlineRow& line : lines) {
    Row& row = rows.emplace_back(page.row_for(line));
    row.figures = {page.percent(line.inclusive), page.value(line.inclusive),
                   page.percent(line.self)};
    modules.resize(line.depth);
    const TextId module = page.names[page.names[line.site].function].module;
    if (!modules.empty() && modules.back() == module) row.remark.clear();
    modules.push_back(module);
  }
  indent_rows(lines, page.screen.width(), rows);
  page.screen.heading("Top-down, by " + page.metric.name + ": callers above their callees");
  page.screen.table({"", "total", "self", "function"}, rows);
  print_limits(page, lines, kDefaultPercent);
}

void print_bottom_up(const Page& page) {
  constexpr double kDefaultPercent = 1;
  const std::vector<OutlineRow> lines =
      bottom_up(page.data.functions, page.names, page.request.metric,
                {page.request.depth.value_or(kBottomUpDepth), page.least(kDefaultPercent)});
  std::vector<Row> rows;
  for (const OutlineRow& line : lines) {
    Row& row = rows.emplace_back(page.row_for(line));
    row.figures = {page.percent(line.self),
                   page.value(line.self),
                   {line.depth == 0 ? percent_text(line.inclusive, page.total) : ""}};
    if (line.depth > 0) {
      row.figures[0].ink = row.figures[1].ink = Ink::kFaint;
      row.remark.clear();
    }
  }
  indent_rows(lines, page.screen.width(), rows);
  for (std::size_t index = 0; index < rows.size(); ++index) {
    if (lines[index].depth > 0) rows[index].indent += "<- ";
  }
  page.screen.heading("Bottom-up, by " + page.metric.name + ": functions above their callers");
  page.screen.table({"", "self", "total", "function"}, rows);
  print_limits(page, lines, kDefaultPercent);
}

}  // namespace hpcsample::report
