#include <fmt/core.h>

#include <algorithm>

#include "fnbounds/base/text.hpp"
#include "output/analysis/quantity.hpp"
#include "output/terminal/page.hpp"

namespace hpcsample::report {
namespace {

void print_efficiencies(const Page& page) {
  const ParallelSummary& summary = page.data.parallel;
  std::vector<Row> rows;
  const auto add = [&](const std::optional<Efficiency>& efficiency, const char* name) {
    if (!efficiency) return;
    Row row{.name = name};
    for (const double value :
         {efficiency->parallel, efficiency->load_balance, efficiency->communication}) {
      constexpr double kAcceptable = 0.8;  // POP's own threshold.
      row.figures.push_back(
          {percent_text(value, 1), value < kAcceptable ? Ink::kYellow : Ink::kPlain});
    }
    rows.push_back(std::move(row));
  };
  if (summary.mpi && summary.openmp) add(summary.total, "MPI and OpenMP");
  add(summary.mpi, "MPI");
  add(summary.openmp, "OpenMP");
  if (rows.empty()) return;
  page.screen.heading(fmt::format("Efficiency (POP) over {}{}", seconds_text(summary.window),
                                  summary.mpi ? ", without MPI_Init and MPI_Finalize" : ""));
  page.screen.table({"parallel", "load balance", "communication", ""}, rows);
}

std::string place_text(const Page& page, SourceLine source) {
  if (source.line == 0) return {};
  return fmt::format("{}:{}", base_name(page.names[source.file]), source.line);
}

void print_idle_causes(const Page& page, std::size_t most_rows, double least_percent) {
  const ParallelSummary& summary = page.data.parallel;
  std::vector<std::pair<double, Row>> causes;
  for (const SerialCode& code : summary.serial) {
    const bool is_start_up = code.before_team > 0.9 * code.idle;
    causes.emplace_back(code.idle, Row{.name = page.names.name(code.function),
                                       .mark = is_start_up ? "[serial start-up]" : "[serial]",
                                       .remark = place_text(page, code.source)});
  }
  for (const ParallelRegion& region : summary.regions) {
    causes.emplace_back(
        region.idle,
        Row{.name = page.names.name(region.function),
            .mark = fmt::format("[{} idle]", percent_text(region.idle, region.thread_time)),
            .remark = place_text(page, region.opened_at)});
  }
  causes.emplace_back(summary.idle_during_mpi, Row{.name = "(MPI calls outside regions)"});
  std::stable_sort(causes.begin(), causes.end(),
                   [](const auto& left, const auto& right) { return left.first > right.first; });
  const double least = summary.team_time * page.request.min_percent.value_or(least_percent) / 100;
  std::vector<Row> rows;
  for (auto& [idle, row] : causes) {
    if (idle <= least || rows.size() == most_rows) break;
    row.figures = {{percent_text(idle, summary.team_time), heat(idle, summary.team_time)},
                   {seconds_text(idle)}};
    rows.push_back(std::move(row));
  }
  if (rows.empty()) return;
  page.screen.heading(
      fmt::format("What keeps OpenMP threads idle (call paths: --metric {})", kOpenMpIdle));
  page.screen.table({}, rows);
}

}  // namespace

void print_parallel_use(const Page& page) {
  const bool is_summary = page.request.view == View::kSummary;
  print_efficiencies(page);
  print_idle_causes(page, is_summary ? 3 : SIZE_MAX, is_summary ? 2 : 1);
}

}  // namespace hpcsample::report
