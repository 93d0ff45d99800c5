#pragma once

#include <string>
#include <vector>

#include "output/analysis/dataset.hpp"
#include "output/analysis/outline.hpp"
#include "output/analysis/totals.hpp"
#include "output/analysis/view.hpp"
#include "output/terminal/screen.hpp"

namespace hpcsample::report {

/// One report being printed, and the pieces that its views share.
struct Page {
  Page(const Dataset& dataset, const ViewRequest& asked, Screen& target);

  const Dataset& data;
  const ViewRequest& request;
  Screen& screen;
  const NameTable& names;
  const MetricInfo& metric;
  double total;

  /// --min-percent, or else `default_percent`, as a value.
  [[nodiscard]] double least(double default_percent) const;
  [[nodiscard]] Cell value(double amount) const;
  [[nodiscard]] Cell percent(double amount) const;
  /// A row that names a function: whether it was inlined, where it waited, and its module.
  [[nodiscard]] Row row_for(FunctionId function, bool inlined, TextId wait) const;
  [[nodiscard]] Row row_for(const OutlineRow& line) const;
  [[nodiscard]] Row row_for(const FunctionTotal& function) const;
};

/// In place of a view whose total is 0.
void print_nothing_measured(const Page& page);
void print_summary(const Page& page);
void print_top_down(const Page& page);
void print_bottom_up(const Page& page);
void print_flat(const Page& page);
void print_lines(const Page& page);
/// For the summary. Nothing unless Python ran.
void print_top_python_lines(const Page& page);
void print_findings(const Page& page);
void print_loops(const Page& page);
void print_imbalance(const Page& page);
/// Of the work over ranks and hosts, in a job with too many ranks to list.
void print_distributions(const Page& page);
/// The POP efficiencies, and what keeps OpenMP threads idle. Nothing for a serial program.
void print_parallel_use(const Page& page);
void print_threads(const Page& page);

}  // namespace hpcsample::report
