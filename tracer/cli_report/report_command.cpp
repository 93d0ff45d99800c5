#include <unistd.h>

#include <algorithm>
#include <array>

#include "fnbounds/base/error.hpp"
#include "fnbounds/base/text.hpp"
#include "output/analysis/overview.hpp"
#include "output/export/exports.hpp"
#include "output/terminal/reports.hpp"
#include "output/web/web_page.hpp"
#include "tracer/arguments/command.hpp"
#include "tracer/arguments/messages.hpp"
#include "tracer/cli_report/commands.hpp"
#include "tracer/cli_report/destination.hpp"
#include "tracer/cli_report/live_view.hpp"
#include "tracer/cli_report/mpi_handover.hpp"
#include "tracer/cli_report/shared_options.hpp"
#include "tracer/cli_report/structure_export.hpp"
#include "tracer/cli_report/whole_measurement.hpp"

namespace hpcsample::tracer {
namespace {

/// Indexed by report::View.
constexpr std::array<std::string_view, 10> kViewNames = {
    "summary",   "top-down",  "bottom-up", "flat",  "lines",
    "resources", "imbalance", "threads",   "loops", "findings"};

struct ExportFormat {
  std::string_view name;
  void (*write)(const report::Dataset&, const report::ViewRequest&, std::ostream&);
  report::TraceDetail traces = report::TraceDetail::kNone;
  std::string_view example_file = {};  ///< Set for a format that is of no use on a terminal.
};

constexpr std::array<ExportFormat, 7> kExportFormats = {{
    {"html", report::write_web_page, report::TraceDetail::kOverview, "report.html"},
    {"folded", report::write_folded},
    {"json", report::write_json},
    {"csv", report::write_csv},
    {"pprof", report::write_pprof, report::TraceDetail::kNone, "profile.pb.gz"},
    {"speedscope", report::write_speedscope},
    {"chrome-trace", report::write_chrome_trace, report::TraceDetail::kFull},
}};

cli::Command report_manual(SharedOptions& options, report::ViewRequest& request) {
  std::vector<std::string_view> formats = {"text"};
  for (const ExportFormat& format : kExportFormats) formats.push_back(format.name);
  formats.insert(formats.end(), {"hpcstruct", "hpcsample", "hpcrun"});
  cli::Command command{
      .name = "hpcsample report",
      .summary = "say where a measured run's time went",
      .usage = {"[options] [DIR...]"},
      .description =
          "Merges the profiles in measurement directories, hpcsample's or hpcrun's, also of a job "
          "that is still running. By default it prints one screen: what ran, how far to trust the "
          "numbers, what to change, how wall time splits, the hot path, the top functions and the "
          "worst imbalance.\n"
          "Without DIR it takes the newest measurement directory here. DIR may also be a merged "
          "file, a tar or zip archive of a measurement, or a single .hpcrun file.\n"
          "A file that cannot be read is named and skipped. Idle helper threads and the MPI "
          "launcher's own processes are left out, with a note.",
      .options = {{"--view",
                   "VIEW",
                   "which table to print, as text or CSV",
                   [&](const std::string& name) {
                     request.view = static_cast<report::View>(
                         std::find(kViewNames.begin(), kViewNames.end(), name) -
                         kViewNames.begin());
                   },
                   {kViewNames.begin(), kViewNames.end()}},
                  {"-f --format", "FORMAT",
                   "a web page, an export for another tool, a merged file (hpcsample), or a "
                   "directory of per-thread files (hpcrun)",
                   [&](const std::string& name) { options.format = name; }, formats}},
      .examples = {
          {"hpcsample report hpctoolkit-app-measurements", "the summary"},
          {"hpcsample report DIR --view top-down --metric REALTIME --rank 3",
           "where rank 3 computes and waits"},
          {"hpcsample report DIR --view lines --focus solve", "the hot source lines under solve"},
          {"hpcsample report DIR --view loops", "the hot loops, and whether they use vectors"},
          {"hpcsample report DIR --format hpcstruct",
           "loops and lines for hpcprof, in DIR/structs"},
          {"hpcsample report DIR -o report.html", "one web page that works offline"},
          {"hpcsample report DIR --from 30s", "the run without its start-up"},
          {"hpcsample report DIR --view resources", "memory, I/O and waits for a CPU, over time"},
          {"mpiexec -n 64 hpcsample report DIR -o job.hpcsample",
           "one file that stands in for DIR, merged over MPI"},
          {"hpcsample report DIR --format hpcrun -o PLAIN", "a --pack run's files for hpcprof"},
          {"hpcsample report DIR --format folded | flamegraph.pl >flame.svg", "a flame graph"}}};
  add_shared_options(options, command.options);
  command.options.push_back(
      {"--source-path", "DIR", "look for source files under DIR first; may be repeated",
       [&](const std::string& path) { request.source_path.push_back(path); }});
  command.options.push_back({"--live", "", "redraw a running job's last few seconds, as top does",
                             [&](const std::string&) { options.live = true; }});
  return command;
}

const ExportFormat* find_export_format(const SharedOptions& options) {
  const std::string name = chosen_format(options);
  const auto format = std::find_if(kExportFormats.begin(), kExportFormats.end(),
                                   [&](const ExportFormat& known) { return known.name == name; });
  if (format == kExportFormats.end()) return nullptr;
  if (!format->example_file.empty() && is_standard_output(options.output) &&
      isatty(STDOUT_FILENO) == 1) {
    throw Error("write the " + name + " format", "standard output is a terminal",
                "Add -o " + std::string(format->example_file) + ".");
  }
  return &*format;
}

int run_report(const std::vector<std::string>& arguments, output::Peers* peers) {
  SharedOptions options{.peers = peers};
  report::ViewRequest request;
  auto operands = cli::parse_arguments(report_manual(options, request), arguments);
  if (!operands) return 0;
  const bool takes_newest = operands->empty();
  if (takes_newest) operands->push_back(newest_measurement_here());
  const bool is_measurement = writes_measurement(options);
  if (is_measurement) check_measurement_request(*operands, options);
  const bool is_structure = chosen_format(options) == "hpcstruct";
  if (peers == nullptr && !options.live && !is_structure &&
      hand_over_to_mpi(arguments, is_measurement) == ReportRole::kIdle) {
    return 0;
  }
  const bool prints = peers == nullptr || peers->rank() == 0;
  if (takes_newest && prints) {
    cli::say("the newest measurement directory here is " + printable(operands->front()));
  }
  const NamedInputs inputs(*operands, peers == nullptr);
  if (options.live) {
    inputs.require_plain("watch a running job");
    show_live(*operands, options, request.view);
    return 0;
  }
  if (is_structure) {
    inputs.require_plain("write structure files");
    export_structure(*operands, options.output);
    return 0;
  }
  const ExportFormat* format = find_export_format(options);
  // The page offers every metric.
  if (format != nullptr && format->name == "html") options.selection.idle_metric = true;
  if (is_measurement) {
    if (!inputs.single_profiles().empty()) inputs.require_plain("write a whole measurement");
    write_measurement(inputs.measurements().front(), options);
    return 0;
  }
  const report::Dataset data = load_selected(
      inputs, options, format != nullptr ? format->traces : report::TraceDetail::kNone);
  if (!prints) return 0;
  request.metric = data.choose_metric(options.metric);
  request.depth = options.depth;
  request.min_percent = options.min_percent;
  request.focus = options.selection.focus;
  request.selecting_words = selecting_words(options);
  request.has_path = !options.selection.path.empty();

  write_to(options.output, [&](std::ostream& out) {
    if (format != nullptr) return format->write(data, request, out);
    report::print_report(data, request, chosen_style(options), out);
  });
  if (format == nullptr) return 0;
  for (const std::string& caveat : report::caveats(data)) cli::say(caveat);
  if (format->traces == report::TraceDetail::kFull && !data.trace_origin()) {
    cli::say("This run has no traces, so the time axis shows sizes, not order. Measure with -t.");
  }
  return 0;
}

}  // namespace

int run_report_command(const std::vector<std::string>& arguments) {
  return run_report(arguments, nullptr);
}

int run_report_on(output::Peers& peers, const std::vector<std::string>& arguments) {
  return run_report(arguments, &peers);
}

}  // namespace hpcsample::tracer
