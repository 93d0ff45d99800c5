#include "fnbounds/base/error.hpp"
#include "fnbounds/base/text.hpp"
#include "output/analysis/comparison.hpp"
#include "output/export/exports.hpp"
#include "output/terminal/reports.hpp"
#include "tracer/arguments/command.hpp"
#include "tracer/arguments/messages.hpp"
#include "tracer/cli_report/commands.hpp"
#include "tracer/cli_report/destination.hpp"
#include "tracer/cli_report/shared_options.hpp"

namespace hpcsample::tracer {
namespace {

cli::Command diff_manual(SharedOptions& options, report::Scaling& scaling) {
  cli::Command command{
      .name = "hpcsample diff",
      .summary = "say what changed between two measured runs",
      .usage = {"[options] BEFORE AFTER"},
      .description =
          "Matches the call paths of two measurement directories by their functions' names, so the "
          "program may be rebuilt in between. Changes are ranked by size, and those that sampling "
          "alone could explain are marked.",
      .options = {{"--scaling",
                   "KIND",
                   "show where scaling is lost between runs on different numbers of ranks or "
                   "threads: strong for the same problem, weak for the same problem a worker",
                   [&](const std::string& kind) {
                     scaling = kind == "strong" ? report::Scaling::kStrong : report::Scaling::kWeak;
                   },
                   {"strong", "weak"}},
                  {"-f --format",
                   "FORMAT",
                   "folded has two values a line, for differential flame graphs",
                   [&](const std::string& name) { options.format = name; },
                   {"text", "json", "folded"}}},
      .examples = {{"hpcsample diff old.m new.m", "what a change to the program did"},
                   {"hpcsample diff --scaling strong 64-ranks.m 512-ranks.m",
                    "which calls keep the larger run from being 8 times as fast"},
                   {"hpcsample diff old.m new.m --format folded | flamegraph.pl >diff.svg",
                    "a differential flame graph"}}};
  add_shared_options(options, command.options);
  return command;
}

}  // namespace

int run_diff_command(const std::vector<std::string>& arguments) {
  SharedOptions options;
  report::Scaling scaling = report::Scaling::kNone;
  const auto directories = cli::parse_arguments(diff_manual(options, scaling), arguments);
  if (!directories) return 0;
  if (directories->size() != 2) {
    throw Error("compare",
                "it takes two measurement directories, not " + std::to_string(directories->size()),
                "Run `hpcsample diff BEFORE AFTER`.");
  }
  const std::string format = chosen_format(options);
  if (format != "text" && format != "json" && format != "folded") {
    throw Error("write " + printable(options.output), "diff has no " + format + " format",
                "Choose text, json or folded with --format.");
  }
  const auto load = [&](const std::string& directory) {
    return load_selected({directory}, options, report::TraceDetail::kNone);
  };
  const report::Dataset before = load(directories->front());
  const report::Dataset after = load(directories->back());
  const report::Comparison comparison =
      report::compare(before, after, options.metric, scaling, options.depth.value_or(SIZE_MAX));
  write_to(options.output, [&](std::ostream& out) {
    if (format == "json") return report::write_json(comparison, out);
    if (format == "folded") return report::write_folded(comparison, out);
    report::print_comparison(comparison, options.min_percent, chosen_style(options), out);
  });
  if (format != "text") {
    for (const std::string& caveat : comparison.caveats) cli::say(caveat);
  }
  return 0;
}

}  // namespace hpcsample::tracer
