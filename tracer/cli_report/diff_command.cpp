#include <algorithm>
#include <charconv>
#include <cmath>
#include <filesystem>

#include "fnbounds/base/error.hpp"
#include "fnbounds/base/text.hpp"
#include "output/analysis/comparison.hpp"
#include "output/analysis/gate.hpp"
#include "output/export/exports.hpp"
#include "output/terminal/reports.hpp"
#include "output/web/web_page.hpp"
#include "tracer/arguments/command.hpp"
#include "tracer/arguments/messages.hpp"
#include "tracer/arguments/values.hpp"
#include "tracer/cli_report/commands.hpp"
#include "tracer/cli_report/destination.hpp"
#include "tracer/cli_report/shared_options.hpp"

namespace hpcsample::tracer {
namespace {

constexpr int kGateFailed = 1;
constexpr std::size_t kMostRunsOnASide = 100;

/// "20%", "20", "+2.5 %" or "150%".
double parse_limit(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  if (text.ends_with('%')) text.remove_suffix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  double percent = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), percent);
  if (error != std::errc{} || end != text.data() + text.size() || !std::isfinite(percent) ||
      percent < 0) {
    throw cli::BadValue("a rise in percent, such as 20%");
  }
  return percent;
}

struct Sides {
  std::vector<std::string> before;
  std::vector<std::string> after;
};

void check_repetitions(const std::vector<std::string>& side) {
  if (side.size() > kMostRunsOnASide) {
    throw Error("compare", "a side may have at most " + std::to_string(kMostRunsOnASide) + " runs");
  }
  for (auto run = side.begin(); run != side.end(); ++run) {
    const auto is_same = [&](const std::string& other) {
      std::error_code ignored;
      return std::filesystem::equivalent(*run, other, ignored);
    };
    if (std::none_of(side.begin(), run, is_same)) continue;
    throw Error("compare",
                printable(*run) + " is named twice on one side, which would hide the noise",
                "Name each run once.");
  }
}

Sides split_sides(const std::vector<std::string>& operands) {
  const auto divider = std::find(operands.begin(), operands.end(), "vs");
  if (operands.size() == 2) return {{operands.front()}, {operands.back()}};
  if (std::count(divider, operands.end(), "vs") != 1 || divider == operands.begin() ||
      divider + 1 == operands.end()) {
    throw Error("compare",
                divider == operands.end()
                    ? "it takes two measurement directories, not " + std::to_string(operands.size())
                    : "`vs` must stand once, between the runs of the two sides",
                "Run `hpcsample diff BEFORE AFTER`, or with repeated runs "
                "`hpcsample diff BEFORE... vs AFTER...`.");
  }
  Sides sides{{operands.begin(), divider}, {divider + 1, operands.end()}};
  check_repetitions(sides.before);
  check_repetitions(sides.after);
  return sides;
}

cli::Command diff_manual(SharedOptions& options, report::Scaling& scaling,
                         std::optional<double>& limit) {
  cli::Command command{
      .name = "hpcsample diff",
      .summary = "say what changed between two measured runs",
      .usage = {"[options] BEFORE AFTER", "[options] BEFORE... vs AFTER..."},
      .description =
          "Matches the call paths of two measurement directories by their functions' names, so the "
          "program may be rebuilt in between. Changes are ranked by size, and those that sampling "
          "alone could explain are marked.\n"
          "With several runs on a side it compares their means, and also marks the changes that "
          "the spread between the runs could explain.",
      .options = {{"--fail-above", "PERCENT",
                   "exit with 1 if the total, or what --focus selects, rose by more than this and "
                   "beyond noise",
                   [&](const std::string& text) { limit = parse_limit(text); }},
                  {"--scaling",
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
                   {"text", "html", "json", "folded"}}},
      .examples = {{"hpcsample diff old.m new.m", "what a change to the program did"},
                   {"hpcsample diff old-*.m vs new-*.m --fail-above 10%",
                    "a gate for CI, on repeated runs"},
                   {"hpcsample diff --scaling strong 64-ranks.m 512-ranks.m",
                    "which calls keep the larger run from being 8 times as fast"},
                   {"hpcsample diff old.m new.m -o diff.html",
                    "a web page with a differential flame graph"}},
      .sections = {{"Exit status",
                    {{"0", "compared, and within the limit of --fail-above"},
                     {"1", "above the limit of --fail-above"},
                     {"125", "could not compare"}}}}};
  add_shared_options(options, command.options);
  return command;
}

}  // namespace

int run_diff_command(const std::vector<std::string>& arguments) {
  SharedOptions options;
  options.region_lines = false;
  report::Scaling scaling = report::Scaling::kNone;
  std::optional<double> limit;
  const auto directories = cli::parse_arguments(diff_manual(options, scaling, limit), arguments);
  if (!directories) return 0;
  const Sides sides = split_sides(*directories);
  const std::string format = chosen_format(options);
  if (format != "text" && format != "html" && format != "json" && format != "folded") {
    throw Error("write " + printable(options.output), "diff has no " + format + " format",
                "Choose text, html, json or folded with --format.");
  }
  const auto load = [&](const std::vector<std::string>& side) {
    std::vector<report::Dataset> runs;
    runs.reserve(side.size());
    for (const std::string& directory : side) {
      runs.push_back(load_selected(NamedInputs({directory}), options, report::TraceDetail::kNone));
    }
    return runs;
  };
  const std::vector<report::Dataset> before = load(sides.before);
  const std::vector<report::Dataset> after = load(sides.after);
  report::Comparison comparison =
      report::compare(before, after, options.metric, scaling, options.depth.value_or(SIZE_MAX));
  if (limit) comparison.verdict = report::judge(comparison, *limit);
  const std::string verdict =
      comparison.verdict ? report::verdict_text(comparison, *comparison.verdict) : "";
  write_to(options.output, [&](std::ostream& out) {
    if (format == "html") {
      return report::write_web_page(
          comparison, {*directories, selecting_words(options), verdict, options.min_percent}, out);
    }
    if (format == "json") return report::write_json(comparison, out);
    if (format == "folded") return report::write_folded(comparison, out);
    report::print_comparison(comparison, options.min_percent, chosen_style(options), out);
    if (limit) out << '\n' << verdict;
  });
  if (format != "text") {
    for (const std::string& caveat : comparison.caveats) cli::say(caveat);
  }
  // The log of a CI job should say why it failed, wherever the comparison went.
  if (limit && (format != "text" || !is_standard_output(options.output))) {
    cli::say(verdict.substr(0, verdict.size() - 1));
  }
  return comparison.verdict && comparison.verdict->failed ? kGateFailed : 0;
}

}  // namespace hpcsample::tracer
