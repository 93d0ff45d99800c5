#include <fmt/core.h>

#include <initializer_list>

#include "fnbounds/base/error.hpp"
#include "output/analysis/imbalance.hpp"
#include "output/analysis/loop_totals.hpp"
#include "output/analysis/outline.hpp"
#include "output/analysis/resource_totals.hpp"
#include "output/analysis/totals.hpp"
#include "output/export/exports.hpp"
#include "output/export/units.hpp"
#include "output/findings/findings.hpp"

namespace hpcsample::report {
namespace {

/// A spreadsheet would run a cell that starts like a formula, so such a cell gets an apostrophe.
std::string text_cell(std::string_view text) {
  const std::size_t first = text.find_first_not_of(' ');
  const bool like_formula =
      first != std::string_view::npos && std::string_view("=+-@").find(text[first]) != text.npos;
  if (!like_formula && text.find_first_of(",;\"") == text.npos) return std::string(text);
  std::string cell = like_formula ? "\"'" : "\"";
  for (const char byte : text) cell.append(byte == '"' ? 2 : 1, byte);
  return cell + '"';
}

class CsvTable {
 public:
  CsvTable(const Dataset& data, const ViewRequest& request, std::ostream& out)
      : data_(data),
        names_(data.names),
        request_(request),
        metric_(request.metric),
        least_(data.functions.total(metric_) * request.min_percent.value_or(0) / 100),
        out_(out) {}

  void flat() {
    row({"function", "module", "file", "self", "inclusive"});
    for (const FunctionTotal& total : function_totals(data_.functions, names_, metric_)) {
      const Cost& cost = total.costs[metric_];
      if (cost.inclusive == 0 || cost.inclusive < least_) continue;
      row({name(total.function), module(total.function),
           text_cell(names_[names_[total.function].file]), number(cost.self),
           number(cost.inclusive)});
    }
  }

  void lines() {
    row({"file", "line", "function", "module", "self", "inclusive"});
    for (const LineTotal& line : line_totals(data_.lines, names_, metric_)) {
      const Cost& cost = line.costs[metric_];
      if (cost.inclusive == 0 || cost.inclusive < least_) continue;
      row({text_cell(names_[line.source.file]), std::to_string(line.source.line),
           name(line.function), module(line.function), number(cost.self), number(cost.inclusive)});
    }
  }

  void loops() {
    row({"depth", "file", "line", "function", "module", "address", "self", "inclusive",
         "vector_share", "vector_bits", "divisions", "gathers", "calls", "strided_accesses",
         "stride_bytes", "instructions", "copies", "approximate"});
    for (const LoopTotal& total : loop_totals(data_.lines, names_, metric_).rows) {
      const Cost& cost = total.costs[metric_];
      if (cost.inclusive == 0 || cost.inclusive < least_) continue;
      const NamedLoop& loop = total.main_copy;
      const fnbounds::LoopBody& body = loop.body;
      out_ << fmt::format(
          "{},{},{},{},{},{:#x},{},{},{:.3f},{},{},{},{},{},{},{},{},{:d}\n", total.depth,
          text_cell(names_[loop.source.file]), loop.source.line, name(loop.function),
          module(loop.function), raw(loop.header), number(cost.self), number(cost.inclusive),
          total.vector_share, body.vector_bits, body.divisions, body.gathers, body.calls,
          body.strided_accesses, body.stride, body.instructions, total.copies, loop.approximate);
    }
  }

  void findings() {
    row({"kind", "title", "function", "file", "line", "who", "saving_seconds", "evidence",
         "advice"});
    for (const Finding& finding : find_findings(data_)) {
      row({std::string(kFindingKeys[raw(finding.kind)]), text_cell(finding.title),
           finding.function ? name(*finding.function) : "", text_cell(names_[finding.source.file]),
           std::to_string(finding.source.line), text_cell(finding.who),
           finding.saving ? fmt::format("{:.9f}", *finding.saving) : "",
           text_cell(finding.evidence), text_cell(finding.advice)});
    }
  }

  void tree() {
    row({"depth", "function", "module", "inlined", "self", "inclusive", "waits_in"});
    const std::vector<OutlineRow> rows =
        request_.view == View::kTopDown
            ? top_down(cut_as_requested(data_.functions, request_).tree, names_, metric_, {})
            : bottom_up(data_.functions, names_, metric_,
                        {request_.depth.value_or(kDefaultCallerDepth), least_});
    for (const OutlineRow& line : rows) {
      const SourceSite& site = names_[line.site];
      row({std::to_string(line.depth), name(site.function), module(site.function),
           site.inlined ? "1" : "0", number(line.self),
           line.inclusive == 0 ? "" : number(line.inclusive), text_cell(names_[line.wait])});
    }
  }

  void imbalance() {
    row({"over", "kind", "function", "module", "min", "mean", "max", "max_at", "gain"});
    spreads("ranks", data_.rank_balance[metric_]);
    spreads("threads", data_.thread_balance[metric_]);
  }

  void threads() {
    out_ << "rank,host,program,pid,thread,total";
    for (const std::string_view key : kActivityKeys) out_ << ',' << key;
    out_ << '\n';
    for (const ThreadSummary& thread : data_.threads) {
      const ProcessSummary& process = data_.processes[thread.process];
      out_ << fmt::format("{},{},{},{},{},{}", process.rank ? std::to_string(*process.rank) : "",
                          text_cell(process.host), text_cell(process.program), process.pid,
                          thread.number, number(thread.splits[metric_].total()));
      for (const double value : thread.splits[metric_].values) out_ << ',' << number(value);
      out_ << '\n';
    }
  }

  void resources() {
    const std::vector<std::size_t> processes = processes_with_resources(data_);
    if (processes.empty()) throw Error("list resources", "there are none", why_no_resources(data_));
    out_ << "rank,host,program,pid,peak_rss_bytes";
    for (const std::string_view key : kResourceKeys) out_ << ',' << key;
    out_ << '\n';
    for (const std::size_t each : processes) {
      const ProcessSummary& process = data_.processes[each];
      out_ << fmt::format("{},{},{},{},{:.0f}", process.rank ? std::to_string(*process.rank) : "",
                          text_cell(process.host), text_cell(process.program), process.pid,
                          process.resources.peak_resident);
      for (std::size_t index = 0; index < output::kResourceCount; ++index) {
        out_ << fmt::format(",{:.{}f}", process.resources.totals[index],
                            index == raw(Resource::kTimeWithoutCpu) ? 9 : 0);
      }
      out_ << '\n';
    }
  }

 private:
  static constexpr std::size_t kDefaultCallerDepth = 100;

  void spreads(const std::string& over, const Balance& balance) {
    if (balance.empty()) return;
    row({over, "all work", "", "", number(balance.least_work()), number(balance.mean_work()),
         number(balance.slowest().split.working()), std::to_string(balance.slowest().number),
         number(balance.gain())});
    for (const Spread& spread : telling_spreads(data_, balance, metric_)) {
      if (spread.mean * balance.members.size() < least_) continue;
      row({over, spread.waiting ? "wait" : "work", name(spread.function), module(spread.function),
           number(spread.min), number(spread.mean), number(spread.max),
           std::to_string(spread.max_member), number(spread.gain())});
    }
  }

  [[nodiscard]] std::string name(FunctionId id) const { return text_cell(names_.name(id)); }
  [[nodiscard]] std::string module(FunctionId id) const { return text_cell(names_.module(id)); }
  [[nodiscard]] std::string number(double value) const {
    return fmt::format("{:.{}f}", value, data_.metrics[metric_].is_time ? 9 : 3);
  }

  void row(std::initializer_list<std::string> cells) {
    for (const std::string& cell : cells) out_ << (&cell == cells.begin() ? "" : ",") << cell;
    out_ << '\n';
  }

  const Dataset& data_;
  const NameTable& names_;
  const ViewRequest& request_;
  std::size_t metric_;
  double least_;
  std::ostream& out_;
};

}  // namespace

void write_csv(const Dataset& data, const ViewRequest& request, std::ostream& out) {
  CsvTable table(data, request, out);
  switch (request.view) {
    case View::kSummary:
    case View::kFlat:
      return table.flat();
    case View::kTopDown:
    case View::kBottomUp:
      return table.tree();
    case View::kLines:
      return table.lines();
    case View::kResources:
      return table.resources();
    case View::kLoops:
      return table.loops();
    case View::kFindings:
      return table.findings();
    case View::kImbalance:
      return table.imbalance();
    case View::kThreads:
      return table.threads();
  }
}

}  // namespace hpcsample::report
