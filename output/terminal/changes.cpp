#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "output/analysis/quantity.hpp"
#include "output/analysis/short_name.hpp"
#include "output/terminal/reports.hpp"
#include "output/terminal/screen.hpp"

namespace hpcsample::report {
namespace {

class ChangePrinter {
 public:
  ChangePrinter(const Comparison& comparison, std::optional<double> min_percent, Screen& screen)
      : comparison_(comparison),
        screen_(screen),
        scaling_(comparison.scaling != Scaling::kNone),
        most_rows_(min_percent ? SIZE_MAX : kDefaultRows),
        least_(std::max(comparison.total.before, comparison.total.after) *
               min_percent.value_or(0.2) / 100) {}

  void print() {
    print_run("Before", comparison_.before);
    print_run("After ", comparison_.after);
    for (const std::string& caveat : comparison_.caveats) screen_.paragraph(caveat, Ink::kYellow);
    scaling_ ? print_efficiency() : print_total();
    print_table(scaling_ ? "Where scaling is lost, by function: its own value"
                         : "Functions, by the change of their own value",
                comparison_.functions, &ChangeRow::self);
    print_table(scaling_ ? "With their callees" : "Functions, with their callees",
                telling_callers(), &ChangeRow::inclusive);
    print_table("Call paths", comparison_.paths, &ChangeRow::self);
    if (marked_) {
      screen_.heading(
          repeated()
              ? "~ marks a change within the noise of these runs. More runs would reduce the noise."
              : "~ marks a change within sampling noise. Longer runs or a higher rate would reduce "
                "the noise.");
    }
  }

 private:
  static constexpr std::size_t kDefaultRows = 10;

  [[nodiscard]] bool repeated() const {
    return comparison_.before.runs + comparison_.after.runs > 2;
  }
  [[nodiscard]] std::string text(double value) const {
    return value_text(comparison_.metric, value);
  }
  [[nodiscard]] std::string signed_text(double value) const {
    return (value > 0 ? "+" : "") + text(value);
  }

  void print_run(std::string_view label, const ComparedRun& run) {
    std::string facts = counted(run.workers, comparison_.worker_noun);
    if (run.overview.elapsed > 0) facts += ", " + seconds_text(run.overview.elapsed) + " elapsed";
    const std::string which =
        run.runs == 1 ? run.directory
                      : fmt::format("the mean of {} and {} more", run.directory, run.runs - 1);
    screen_.line(fmt::format("{}  {} ({}): {}", label, which, facts, run.overview.command));
  }

  void print_total() {
    const Change& total = comparison_.total;
    screen_.heading(fmt::format("{}: {} -> {}, {} ({}){}", comparison_.metric.name,
                                text(total.before), text(total.after),
                                signed_text(total.difference()), relative(total),
                                !total.within_noise() ? ""
                                : repeated()          ? ", within the noise of these runs"
                                                      : ", within sampling noise"));
  }

  void print_efficiency() {
    const Change& total = comparison_.total;
    const ComparedRun& before = comparison_.before;
    const ComparedRun& after = comparison_.after;
    const bool strong = comparison_.scaling == Scaling::kStrong;
    screen_.heading(fmt::format("{} scaling from {} to {}: {} efficient by {}",
                                strong ? "Strong" : "Weak", grouped(before.workers),
                                counted(after.workers, comparison_.worker_noun),
                                percent_text(total.before, total.after), comparison_.metric.name));
    screen_.paragraph(
        fmt::format("The {} should stay at {}, and is {}. Percentages below are shares of that.",
                    strong ? "sum over all " + comparison_.worker_noun + "s"
                           : "mean for one " + comparison_.worker_noun,
                    text(total.before), text(total.after)),
        Ink::kPlain, 2);
    if (before.overview.elapsed == 0 || after.overview.elapsed == 0) return;
    const double ideal =
        before.overview.elapsed * (strong ? 1.0 * before.workers / after.workers : 1);
    screen_.paragraph(
        fmt::format("Elapsed time should be {}, and is {}: {} efficient.{}", seconds_text(ideal),
                    seconds_text(after.overview.elapsed),
                    percent_text(ideal, after.overview.elapsed),
                    comparison_.metric.name == kCpuTime
                        ? " --metric REALTIME also counts the time for which threads were blocked."
                        : ""),
        Ink::kPlain, 2);
  }

  [[nodiscard]] std::string relative(const Change& change) const {
    if (scaling_) return percent_text(change.difference(), comparison_.total.after);
    if (change.before == 0) return change.after == 0 ? "0%" : "new";
    if (change.after == 0) return "gone";
    return fmt::format("{:+.0f}%", 100 * change.difference() / change.before);
  }

  /// Functions whose change is spread over several callees, such as an MPI call's.
  [[nodiscard]] std::vector<ChangeRow> telling_callers() const {
    const CallTree& tree = comparison_.tree;
    std::vector<double> changes(tree.size());
    for (const ChangeRow& row : comparison_.paths) changes[row.node] = row.inclusive.difference();
    std::vector<bool> passes_on(tree.size());
    for (Node node = 1; node < tree.size(); ++node) {
      const double above = changes[tree.parent(node)];
      if (changes[node] * above >= 0.95 * above * above) passes_on[tree.parent(node)] = true;
    }
    std::vector<bool> tells(comparison_.names.text_count());
    for (const ChangeRow& row : comparison_.paths) {
      const bool is_own = std::abs(row.self.difference()) >= 0.95 * std::abs(changes[row.node]);
      const bool is_mpi =
          role_of(comparison_.names[row.name], "", false).activity == ActivityKind::kMpi;
      if (is_mpi || (!passes_on[row.node] && !is_own && std::abs(changes[row.node]) >= least_)) {
        tells[raw(row.name)] = true;
      }
    }
    std::vector<ChangeRow> rows;
    std::copy_if(comparison_.functions.begin(), comparison_.functions.end(),
                 std::back_inserter(rows),
                 [&](const ChangeRow& row) { return tells[raw(row.name)]; });
    std::stable_sort(rows.begin(), rows.end(), [](const ChangeRow& left, const ChangeRow& right) {
      return std::abs(left.inclusive.difference()) > std::abs(right.inclusive.difference());
    });
    return rows;
  }

  /// As many callers as fit, innermost first.
  [[nodiscard]] std::string callers(Node node) const {
    constexpr std::size_t kCallerName = 36;
    const std::size_t room = screen_.width() > 50 ? screen_.width() - 42 : 8;
    const CallTree& tree = comparison_.tree;
    std::string line;
    for (node = tree.parent(node); node != kRoot; node = tree.parent(node)) {
      const std::string next =
          "<- " + screen_.fitted_name(comparison_.names.name(tree.site(node)), kCallerName);
      if (!line.empty() && text_width(line) + text_width(next) >= room) break;
      line += (line.empty() ? "" : " ") + next;
    }
    return line;
  }

  void print_table(std::string_view heading, const std::vector<ChangeRow>& changes,
                   Change ChangeRow::*which) {
    std::vector<Row> rows;
    for (const ChangeRow& row : changes) {
      const Change& change = row.*which;
      const double size = std::abs(change.difference());
      if (rows.size() == most_rows_ || size == 0 || size < least_) break;
      const bool is_noise = change.within_noise();
      marked_ = marked_ || is_noise;
      const Ink ink = is_noise ? Ink::kFaint : change.difference() > 0 ? Ink::kRed : Ink::kGreen;
      rows.push_back({.figures = {{(is_noise ? "~ " : "") + signed_text(change.difference()), ink},
                                  {relative(change), ink},
                                  {text(change.before)},
                                  {text(change.after)}},
                      .name = comparison_.names[row.name],
                      .detail = row.node == kNoNode ? "" : callers(row.node)});
    }
    if (!rows.empty()) screen_.heading(heading);
    screen_.table({scaling_ ? "loss" : "change", "", "before", "after", "function"}, rows);
  }

  const Comparison& comparison_;
  Screen& screen_;
  bool scaling_;
  std::size_t most_rows_;
  double least_;
  bool marked_ = false;
};

}  // namespace

void print_comparison(const Comparison& comparison, std::optional<double> min_percent,
                      const Style& style, std::ostream& out) {
  Screen screen(style, out);
  ChangePrinter(comparison, min_percent, screen).print();
}

}  // namespace hpcsample::report
