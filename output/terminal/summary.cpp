#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "output/analysis/imbalance.hpp"
#include "output/analysis/overview.hpp"
#include "output/analysis/quantity.hpp"
#include "output/analysis/reshape.hpp"
#include "output/terminal/over_time.hpp"
#include "output/terminal/page.hpp"

namespace hpcsample::report {
namespace {

constexpr std::size_t kHotPathRows = 10;
constexpr std::size_t kTopFunctions = 8;
constexpr std::uint64_t kFewSamples = 50;

/// Never rounds a fault away.
std::string whole_share_text(double broken, double all) {
  if (broken == 0) return "100%";
  return percent_text(std::min(all - broken, 0.999 * all), all);
}

std::string describe_own_sampling(const output::SamplingStatistics& statistics,
                                  std::optional<double> held) {
  const std::uint64_t samples = statistics.samples();
  std::string text = counted(samples, "sample");
  if (samples < kFewSamples) text += " (too few for small shares to mean much)";
  std::string reasons;
  for (std::size_t end = 1; end < kWalkEndNames.size(); ++end) {
    if (statistics.samples_by_end[end] == 0) continue;
    reasons += fmt::format(", {}: {}", kWalkEndNames[end], grouped(statistics.samples_by_end[end]));
  }
  if (statistics.scanned > 0) reasons += ", helped by a stack scan: " + grouped(statistics.scanned);
  if (samples > 0) {
    text += fmt::format(", {} whole stacks",
                        whole_share_text(samples - statistics.samples_by_end[0], samples));
  }
  if (!reasons.empty()) text += " (" + reasons.substr(2) + ")";
  if (statistics.lost > 0) text += fmt::format(", {} lost", grouped(statistics.lost));
  if (held) {
    text += fmt::format("; overhead: threads were held {:.2f}% of the time", 100 * *held);
  }
  return text;
}

std::string describe_foreign_sampling(const Page& page) {
  const CallTree& tree = page.data.functions;
  const std::vector<double> inclusive = tree.inclusive(page.request.metric);
  double partial = 0;
  for (Node node = 1; node < tree.size(); ++node) {
    if (page.names.name(tree.site(node)) == kPartialPaths) partial += inclusive[node];
  }
  const double samples = page.metric.quantum > 0 ? page.total / page.metric.quantum : 0;
  return fmt::format("Measured by hpcrun: about {:.0f} samples, {} whole stacks", samples,
                     whole_share_text(partial, page.total));
}

void print_activities(const Page& page) {
  const Dataset& data = page.data;
  const auto wall = data.find_metric(kRealTime);
  const auto cpu = data.find_metric(kCpuTime);
  const std::size_t metric = wall.value_or(cpu.value_or(page.request.metric));
  const ActivitySplit split = data.split(metric);
  if (split.total() == 0) return;
  std::array<std::size_t, kActivityCount> order{};
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](std::size_t left, std::size_t right) {
    return split.values[left] > split.values[right];
  });
  std::string text;
  for (const std::size_t index : order) {
    if (split.values[index] < 0.0005 * split.total()) break;
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", kActivityLabels[index],
                        percent_text(split.values[index], split.total()));
  }
  page.screen.heading(fmt::format("{}{}",
                                  wall ? "Wall time" : data.metrics[metric].name + " by activity",
                                  data.threads.size() > 1 ? ", all threads together" : ""));
  page.screen.paragraph(text, Ink::kPlain, 2);
}

/// Keeps the path's ends and the frames at which most value leaves it.
std::vector<bool> choose_hot_frames(const std::vector<OutlineRow>& path, std::size_t most) {
  std::vector<std::size_t> order(path.size());
  std::iota(order.begin(), order.end(), 0);
  const auto interest = [&](std::size_t index) {
    if (index == 0 || index + 1 == path.size()) return std::pair(2.0, index);
    const double lost = std::max(path[index].inclusive - path[index + 1].inclusive,
                                 path[index - 1].inclusive - path[index].inclusive);
    return std::pair(lost < 0.02 * path[0].inclusive ? 0 : lost / path[0].inclusive, index);
  };
  std::sort(order.begin(), order.end(),
            [&](std::size_t left, std::size_t right) { return interest(left) > interest(right); });
  std::vector<bool> chosen(path.size());
  for (std::size_t place = 0; place < std::min(most, order.size()); ++place) {
    chosen[order[place]] = true;
  }
  return chosen;
}

void print_hot_path(const Page& page, const CallTree& tree) {
  std::vector<OutlineRow> path = hot_path(tree, page.names, page.request.metric);
  std::erase_if(path, [&](const OutlineRow& line) {
    return line.depth > 0 &&
           (line.inclusive < page.least(5) || line.depth >= page.request.depth.value_or(SIZE_MAX));
  });
  const std::vector<bool> chosen =
      choose_hot_frames(path, page.request.depth.value_or(kHotPathRows));
  std::vector<Row> rows;
  std::size_t passed = 0;
  for (std::size_t index = 0; index < path.size(); ++index) {
    if (!chosen[index]) {
      ++passed;
      continue;
    }
    Row row = page.row_for(path[index]);
    row.figures = {page.percent(path[index].inclusive), page.value(path[index].inclusive)};
    row.indent = std::string(std::min(rows.size(), kHotPathRows), ' ');
    if (passed > 0) row.indent += fmt::format("({} more) ", grouped(std::exchange(passed, 0)));
    rows.push_back(std::move(row));
  }
  page.screen.heading("Hot path, by " + page.metric.name);
  page.screen.table({}, rows);
}

void print_top_functions(const Page& page, const CallTree& tree) {
  const std::size_t most = page.request.min_percent ? SIZE_MAX : kTopFunctions;
  std::vector<Row> rows;
  for (const FunctionTotal& total : function_totals(tree, page.names, page.request.metric)) {
    const double self = total.costs[page.request.metric].self;
    if (rows.size() == most || self == 0 || self < page.least(0.1)) break;
    rows.push_back(page.row_for(total));
    const ActivityKind activity = page.names[total.function].role.activity;
    if (activity == ActivityKind::kMpi) rows.back().mark = "[with MPI's internals]";
    if (activity == ActivityKind::kOpenMp) rows.back().mark = "[OpenMP waits]";
  }
  page.screen.heading("Top functions, by " + page.metric.name);
  page.screen.table({"", "self", "", "total", "function"}, rows);
}

}  // namespace

void print_summary(const Page& page) {
  const auto& statistics = page.data.statistics;
  page.screen.paragraph(statistics ? describe_own_sampling(*statistics, page.data.held_share())
                                   : describe_foreign_sampling(page));
  for (const std::string& caveat : caveats(page.data)) page.screen.paragraph(caveat, Ink::kYellow);
  print_findings(page);
  print_activities(page);
  if (page.total == 0) return print_nothing_measured(page);
  const CallTree tree = without_internals(page.data.functions, page.names).tree;
  print_hot_path(page, tree);
  print_top_functions(page, tree);
  print_top_python_lines(page);
  print_phases(page);
  const std::vector<std::string> findings = describe_imbalance(page.data, page.request.metric);
  if (!findings.empty()) page.screen.heading("Imbalance");
  for (const std::string& sentence : findings) page.screen.paragraph(sentence, Ink::kPlain, 2);
  print_parallel_use(page);
  page.screen.heading(
      "For more, try --view top-down, lines, loops or resources, or -o report.html.");
}

}  // namespace hpcsample::report
