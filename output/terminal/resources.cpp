#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "fnbounds/base/text.hpp"
#include "output/analysis/overview.hpp"
#include "output/analysis/quantity.hpp"
#include "output/analysis/resource_totals.hpp"
#include "output/analysis/short_name.hpp"
#include "output/analysis/timeline.hpp"
#include "output/terminal/over_time.hpp"

namespace hpcsample::report {
namespace {

constexpr std::size_t kMostProcessRows = 12;
constexpr std::size_t kMostGrowthRows = 5;
constexpr std::size_t kMostFileRows = 8;

/// One character for each of `columns` equal stretches of time. Plain ASCII, which every terminal
/// and batch log can show. `heights` is by slice.
std::string draw_chart(const std::vector<double>& heights, const TimeAxis& axis,
                       std::size_t columns, double& top) {
  constexpr std::string_view kRamp = " .:-=+*#%@";
  const double step = (axis.edges.back() - axis.edges.front()) / static_cast<double>(columns);
  std::vector<double> means(columns);
  for (std::size_t column = 0; column < columns; ++column) {
    const double begin = axis.edges.front() + static_cast<double>(column) * step;
    for (std::size_t slice = 0; slice < axis.size(); ++slice) {
      const double shared =
          std::min(begin + step, axis.edges[slice + 1]) - std::max(begin, axis.edges[slice]);
      if (shared > 1e-9) means[column] += heights[slice] * shared / step;
    }
  }
  top = *std::max_element(means.begin(), means.end());
  std::string chart = "|";
  for (const double mean : means) {
    const double height = top > 0 ? std::ceil(mean / top * (kRamp.size() - 1) - 1e-6) : 0;
    chart += kRamp[static_cast<std::size_t>(std::max(height, 0.0))];
  }
  return chart + "|";
}

/// A program may have ended before its first reading.
std::string peak_text(double bytes) { return bytes > 0 ? bytes_text(bytes) : "?"; }

class ResourceView {
 public:
  explicit ResourceView(const Page& page)
      : page_(page), axis_(TimeAxis::of(page.data)), shown_(processes_with_resources(page.data)) {}

  void print() const {
    if (shown_.empty() || axis_.size() == 0) {
      return page_.screen.heading(why_no_resources(page_.data));
    }
    print_spreads();
    print_charts();
    print_processes();
    print_growth();
    print_files();
  }

 private:
  using Figure = std::function<double(const ProcessResources&)>;
  using Format = std::function<std::string(double)>;

  [[nodiscard]] const ProcessSummary& process(std::size_t index) const {
    return page_.data.processes[index];
  }

  /// A rank with all its processes, or else one process.
  struct Sharer {
    std::string label;
    std::vector<std::size_t> processes;
  };

  [[nodiscard]] std::vector<Sharer> sharers() const {
    std::vector<Sharer> all;
    for (const std::size_t index : shown_) {
      const auto& rank = process(index).rank;
      if (all.empty() || !rank || process(all.back().processes.back()).rank != rank) {
        all.push_back({process_label(process(index))});
      }
      all.back().processes.push_back(index);
    }
    return all;
  }

  [[nodiscard]] Row spread_row(const std::vector<Sharer>& all, std::string_view label,
                               const Figure& figure, const Format& text, bool adds_up) const {
    std::vector<double> values;
    double sum = 0;
    for (const Sharer& sharer : all) {
      double value = 0;
      for (const std::size_t index : sharer.processes) {
        const double own = figure(process(index).resources);
        value = adds_up ? value + own : std::max(value, own);
      }
      sum += values.emplace_back(value);
    }
    if (all.size() == 1) return {.figures = {{text(sum)}}, .name = std::string(label)};
    const auto most = std::max_element(values.begin(), values.end());
    const double least = *std::min_element(values.begin(), values.end());
    return {.figures = {{text(least)},
                        {text(sum / static_cast<double>(values.size()))},
                        {text(*most)},
                        {adds_up ? text(sum) : ""}},
            .name = std::string(label),
            .mark = *most > least ? "[max: " + all[most - values.begin()].label + "]" : ""};
  }

  void print_spreads() const {
    const std::vector<Sharer> all = sharers();
    std::vector<Row> rows = {spread_row(
        all, "peak resident memory", [](const auto& used) { return used.peak_resident; }, peak_text,
        false)};
    for (std::size_t index = 0; index < output::kResourceCount; ++index) {
      rows.push_back(spread_row(
          all, kResourceLabels[index], [&](const auto& used) { return used.totals[index]; },
          [&](double amount) { return resource_text(static_cast<Resource>(index), amount); },
          true));
    }
    if (all.size() == 1) {
      page_.screen.heading("Resources");
      return page_.screen.table({}, rows);
    }
    const bool are_ranks = std::all_of(shown_.begin(), shown_.end(),
                                       [&](std::size_t index) { return process(index).rank; });
    page_.screen.heading("Resources, over " + (are_ranks
                                                   ? counted(all.size(), "rank")
                                                   : counted(all.size(), "process", "processes")));
    page_.screen.table({"min", "mean", "max", "sum", ""}, rows);
  }

  void print_charts() const {
    constexpr std::size_t kBesideChart = 38;
    const std::size_t columns = std::clamp<std::size_t>(
        page_.screen.width() - std::min(page_.screen.width(), kBesideChart), 8, 60);
    page_.screen.heading(fmt::format("Over time, from {:.2f} s to {:.2f} s{}", axis_.edges.front(),
                                     axis_.edges.back(),
                                     shown_.size() > 1 ? ", all processes together" : ""));
    const auto draw = [&](std::string_view label, const std::vector<double>& heights,
                          const Format& text) {
      double top = 0;
      const std::string chart = draw_chart(heights, axis_, columns, top);
      if (top > 0) page_.screen.line(fmt::format("  {:<18} {} {}", label, chart, text(top)));
    };
    draw("resident memory", summed([&](const auto& used) { return axis_.levels(used.resident); }),
         bytes_text);
    for (std::size_t index = 0; index < output::kResourceCount; ++index) {
      std::vector<double> rates =
          summed([&](const auto& used) { return axis_.sums(used.over_time[index]); });
      for (std::size_t slice = 0; slice < rates.size(); ++slice)
        rates[slice] /= axis_.length(slice);
      draw(kResourceLabels[index], rates,
           [&](double rate) { return resource_text(static_cast<Resource>(index), rate) + "/s"; });
    }
    page_.screen.paragraph(
        "The characters .:-=+*#%@ go from low to high, and @ is the figure on the right.",
        Ink::kFaint, 2);
  }

  [[nodiscard]] std::vector<double> summed(
      const std::function<std::vector<double>(const ProcessResources&)>& series) const {
    std::vector<double> sum(axis_.size());
    for (const std::size_t index : shown_) {
      const std::vector<double> values = series(process(index).resources);
      for (std::size_t slice = 0; slice < sum.size(); ++slice) sum[slice] += values[slice];
    }
    return sum;
  }

  void print_processes() const {
    if (shown_.size() < 2) return;
    std::vector<std::size_t> order = shown_;
    std::stable_sort(order.begin(), order.end(), [&](std::size_t one, std::size_t other) {
      return process(one).resources.peak_resident > process(other).resources.peak_resident;
    });
    order.resize(std::min(order.size(), kMostProcessRows));
    std::vector<Row> rows;
    for (const std::size_t index : order) {
      const ProcessSummary& each = process(index);
      Row row{.figures = {{peak_text(each.resources.peak_resident)}},
              .name = process_label(each),
              .remark = each.rank ? each.program + " on " + each.host : ""};
      for (const Resource which : {Resource::kReadBytes, Resource::kWrittenBytes,
                                   Resource::kWriteCalls, Resource::kTimeWithoutCpu}) {
        row.figures.push_back({resource_text(which, each.resources[which])});
      }
      rows.push_back(std::move(row));
    }
    page_.screen.heading(order.size() < shown_.size()
                             ? "The processes with most memory (--format csv lists all)"
                             : "Processes");
    page_.screen.table({"peak", "read", "written", "writes", "no CPU", "process"}, rows);
  }

  /// The last frame, with its line and below it its nearest callers.
  [[nodiscard]] Row row_for_path(const std::vector<SiteId>& path) const {
    constexpr std::size_t kMostCallers = 3;
    constexpr std::size_t kCallerRoom = 32;
    Row row{.name = page_.names.name(path.back())};
    const SourceLine& source = page_.names[path.back()].source;
    if (source.line != 0) {
      row.remark = fmt::format("{}:{}", base_name(page_.names[source.file]), source.line);
    }
    for (std::size_t up = 1; up < std::min(path.size(), kMostCallers + 1); ++up) {
      row.detail += up == 1 ? "called by " : " < ";
      row.detail +=
          page_.screen.fitted_name(page_.names.name(path[path.size() - 1 - up]), kCallerRoom);
    }
    return row;
  }

  void print_growth_paths(const std::string& title, GrowthPaths ProcessResources::*which) const {
    std::vector<Row> rows;
    for (const GrowthShare& each : growth_by_path(page_.data, which)) {
      if (100 * each.share < page_.request.min_percent.value_or(3)) break;
      if (rows.size() == kMostGrowthRows && !page_.request.min_percent) break;
      rows.push_back(row_for_path(each.path));
      rows.back().figures = {{percent_text(each.share, 1), heat(each.share, 1)}};
    }
    if (!rows.empty()) page_.screen.heading(title);
    page_.screen.table({}, rows);
  }

  void print_growth() const {
    print_growth_paths("Where new memory was first touched, by the time in page faults",
                       &ProcessResources::faulting);
    print_growth_paths("What ran while memory grew", &ProcessResources::running);
  }

  void print_files() const {
    std::vector<Row> rows;
    for (const FileTime& file : time_by_file(page_.data)) {
      if (rows.size() == kMostFileRows && !page_.request.min_percent) break;
      const std::size_t room =
          page_.screen.width() - std::min<std::size_t>(page_.screen.width(), 28);
      Row row{.figures = {{seconds_text(file.seconds)}, {page_.names[file.call]}},
              .name = elided(page_.names[file.file], room)};
      if (!file.path.empty()) {
        const Row caller = row_for_path(file.path);
        row.detail = "in " + page_.screen.fitted_name(caller.name, room / 2);
        if (!caller.remark.empty()) row.detail += " at " + caller.remark;
      }
      rows.push_back(std::move(row));
    }
    if (!rows.empty()) page_.screen.heading("Time in I/O calls, by file");
    page_.screen.table({"time", "call", "file"}, rows);
  }

  const Page& page_;
  const TimeAxis axis_;
  const std::vector<std::size_t> shown_;
};

}  // namespace

void print_resources(const Page& page) { ResourceView(page).print(); }

}  // namespace hpcsample::report
