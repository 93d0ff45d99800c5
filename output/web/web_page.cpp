#include "output/web/web_page.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <sstream>

#include "fnbounds/base/text.hpp"
#include "output/analysis/imbalance.hpp"
#include "output/analysis/overview.hpp"
#include "output/analysis/source_files.hpp"
#include "output/analysis/totals.hpp"
#include "output/export/json_document.hpp"
#include "output/export/json_parallel.hpp"
#include "output/findings/findings.hpp"
#include "output/terminal/reports.hpp"
#include "output/web/page_history.hpp"
#include "output/web/page_loops.hpp"
#include "output/web/page_template.hpp"
#include "output/web/page_tree.hpp"
#include "output/web/page_values.hpp"

namespace hpcsample::report {
namespace {

constexpr std::size_t kMostSourceLines = 1000;
constexpr std::uint32_t kContextLines = 4;
constexpr std::size_t kMostSpreads = 200;
constexpr std::size_t kTerminalWidth = 110;

/// Those with the largest share of any metric, by their own value and that of their calls.
std::vector<LineTotal> hottest_lines(const Dataset& data) {
  std::vector<double> totals;
  totals.reserve(data.metrics.size());
  for (std::size_t metric = 0; metric < data.metrics.size(); ++metric) {
    totals.push_back(data.lines.total(metric));
  }
  const auto share = [&](const LineTotal& line) {
    double largest = 0;
    for (std::size_t metric = 0; metric < totals.size(); ++metric) {
      const Cost& cost = line.costs[metric];
      if (totals[metric] > 0) {
        largest = std::max(largest, (cost.self + cost.inclusive) / totals[metric]);
      }
    }
    return largest;
  };
  std::vector<LineTotal> lines = line_totals(data.lines, data.names, 0);
  std::stable_sort(lines.begin(), lines.end(), [&](const LineTotal& left, const LineTotal& right) {
    return share(left) > share(right);
  });
  if (lines.size() > kMostSourceLines) lines.resize(kMostSourceLines);
  return lines;
}

void write_sources(const Dataset& data, const ViewRequest& request, JsonWriter& json) {
  std::map<TextId, std::set<std::uint32_t>> wanted;
  for (const LineTotal& line : hottest_lines(data)) {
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

void write_spreads(const Dataset& data, const PageTree& paths, const Balance& balance,
                   std::size_t metric, JsonWriter& json) {
  std::vector<Spread> spreads = telling_spreads(data, balance, metric);
  std::erase_if(spreads, [&](const Spread& spread) { return !paths.number(spread.function); });
  if (spreads.size() > kMostSpreads) spreads.resize(kMostSpreads);
  json.object([&] {
    json.field("members", balance.members.size()).field("process", balance.process);
    json.key("spreads").objects(spreads, [&](const Spread& spread) {
      json.field("function", paths.number(spread.function)).field("waiting", spread.waiting);
      json.field("min", spread.min).field("mean", spread.mean).field("max", spread.max);
      json.field("maxAt", spread.max_member);
    });
  });
}

void write_page_metrics(const Dataset& data, const PageTree& paths, JsonWriter& json) {
  json.array([&] {
    for (std::size_t metric = 0; metric < data.metrics.size(); ++metric) {
      json.object([&] {
        write_page_metric(json, data.metrics[metric]);
        json.field("byThread", is_known_by_thread(data, metric));
        json.key("imbalance").values(describe_imbalance(data, metric));
        write_spreads(data, paths, data.rank_balance[metric], metric, json.key("ranks"));
        write_spreads(data, paths, data.thread_balance[metric], metric, json.key("threads"));
      });
    }
  });
}

void write_page_findings(const Dataset& data, const PageTree& paths, JsonWriter& json) {
  const double elapsed = overview_of(data).elapsed;
  std::size_t place = 0;
  json.objects(find_findings(data), [&](const Finding& finding) {
    json.field("kind", kFindingKeys[raw(finding.kind)]).field("first", place++ < kMostFindings);
    json.field("headline", headline_of(finding, elapsed));
    json.field("share", elapsed > 0 ? finding.saving.value_or(0) / elapsed : 0);
    json.field("function", finding.function ? paths.number(*finding.function) : std::nullopt);
    json.field("file", data.names[finding.source.file]).field("line", finding.source.line);
    json.field("who", finding.who).field("evidence", finding.evidence);
    json.field("advice", finding.advice).key("options").values(finding.options);
  });
}

std::string terminal_summary(const Dataset& data, const ViewRequest& request) {
  std::ostringstream text;
  print_report(data, {.metric = request.metric, .source_path = request.source_path},
               {.width = kTerminalWidth}, text);
  return text.str();
}

}  // namespace

void write_web_page(const Dataset& data, const ViewRequest& request, std::ostream& out) {
  const PageTree paths(data.lines, data.names, data.smaller_paths,
                       {request.metric, request.depth, request.min_percent});
  const TimeAxis axis = page_axis(data);
  write_page(out, [&](JsonWriter& json) {
    json.key("run").object([&] {
      JsonDocument(data, request.metric, CallTree(data.metrics.size()), 0).write_run(json);
    });
    json.field("options", request.selecting_words).field("metric", request.metric);
    write_parallel_use(json.key("parallel"), data);
    json.key("terminal").array([&] {
      std::istringstream text(terminal_summary(data, request));
      for (std::string line; std::getline(text, line);) json.value(printable(line));
    });
    write_page_findings(data, paths, json.key("findings"));
    write_page_metrics(data, paths, json.key("metrics"));
    paths.write_fields(json, data.metrics);
    write_page_threads(data, paths, axis, json);
    write_page_history(data, paths, axis, json);
    json.key("loops").object([&] { write_page_loops(data, paths, json); });
    write_sources(data, request, json.key("sources"));
  });
}

}  // namespace hpcsample::report
