#include "output/terminal/page.hpp"

#include <fmt/core.h>

#include "output/analysis/overview.hpp"
#include "output/analysis/quantity.hpp"
#include "output/terminal/over_time.hpp"
#include "output/terminal/reports.hpp"

namespace hpcsample::report {
namespace {

std::string describe_run(const Dataset& data, const Overview& overview) {
  std::string text;
  if (overview.ranks > 0) text += counted(overview.ranks, "rank") + ", ";
  if (overview.processes > std::max<std::size_t>(overview.ranks, 1)) {
    text += counted(overview.processes, "process", "processes") + ", ";
  }
  text += counted(overview.threads, "thread");
  if (overview.hosts.size() > 1) {
    text += " on " + counted(overview.hosts.size(), "host");
  } else if (data.statistics) {
    text += " on " + overview.hosts.front();
  }
  if (!data.selection.empty()) text += " (" + data.selection + ")";
  text += ":";
  if (overview.elapsed > 0) text += " " + seconds_text(overview.elapsed) + " elapsed,";
  for (std::size_t metric = 0; metric < data.metrics.size(); ++metric) {
    text += fmt::format(" {} {},", value_text(data.metrics[metric], data.functions.total(metric)),
                        data.metrics[metric].name);
  }
  text.pop_back();
  return text;
}

}  // namespace

Page::Page(const Dataset& dataset, const ViewRequest& asked, Screen& target)
    : data(dataset),
      request(asked),
      screen(target),
      names(dataset.names),
      metric(dataset.metrics[asked.metric]),
      total(dataset.functions.total(asked.metric)) {}

double Page::least(double default_percent) const {
  return total * request.min_percent.value_or(default_percent) / 100;
}

Cell Page::value(double amount) const { return {amount == 0 ? "-" : value_text(metric, amount)}; }

Cell Page::percent(double amount) const {
  return {amount == 0 ? "-" : percent_text(amount, total), heat(amount, total)};
}

Row Page::row_for(FunctionId function, bool inlined, TextId wait) const {
  Row row{.name = names.name(function), .mark = inlined ? "[inlined]" : ""};
  if (wait != TextId::kEmpty && metric.name == kRealTime) {
    row.mark += fmt::format("{}[blocked in {}]", inlined ? " " : "", names[wait]);
  }
  // A nameless function's label already starts with its module.
  if (!row.name.starts_with(names.module(function) + "+")) row.remark = names.module(function);
  return row;
}

Row Page::row_for(const OutlineRow& line) const {
  Row row = row_for(names[line.site].function, names[line.site].inlined, line.wait);
  const auto add_mark = [&](const std::string& mark) {
    row.mark += (row.mark.empty() ? "" : " ") + mark;
  };
  if (line.frames > 1) add_mark(fmt::format("[recursive, {} deep]", grouped(line.frames)));
  for (const EstimatedRegion& region : data.parallel.estimates) {
    if (region.function == names[line.site].function) add_mark("[callers estimated]");
  }
  if (line.cut) add_mark("[...]");
  return row;
}

Row Page::row_for(const FunctionTotal& function) const {
  const Cost& cost = function.costs[request.metric];
  Row row = row_for(function.function, function.always_inlined, function.wait);
  row.figures = {percent(cost.self), value(cost.self), percent(cost.inclusive),
                 value(cost.inclusive)};
  row.figures[2].ink = Ink::kPlain;
  return row;
}

void print_nothing_measured(const Page& page) {
  if (page.request.has_path) return page.screen.heading("No sampled call path matches --path.");
  page.screen.heading(page.request.focus ? "No sampled call path matches --focus."
                                         : "No " + page.metric.name + " was measured.");
}

void print_report(const Dataset& data, const ViewRequest& request, const Style& style,
                  std::ostream& out) {
  Screen screen(style, out);
  const Page page(data, request, screen);
  const Overview overview = overview_of(data);
  screen.line(overview.command, Ink::kBold);
  screen.paragraph(describe_run(data, overview));
  if (request.view == View::kSummary) return print_summary(page);

  for (const std::string& caveat : caveats(data)) screen.paragraph(caveat, Ink::kYellow);
  const bool needs_values = request.view != View::kThreads && request.view != View::kResources;
  if (page.total == 0 && needs_values) return print_nothing_measured(page);
  constexpr std::array kPrinters = {print_summary, print_top_down,  print_bottom_up, print_flat,
                                    print_lines,   print_resources, print_imbalance, print_threads,
                                    print_loops,   print_findings};
  kPrinters[raw(request.view)](page);
}

}  // namespace hpcsample::report
