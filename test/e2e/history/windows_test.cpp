#include <sstream>

#include "test/e2e/history/measured.hpp"
#include "test/support/folded.hpp"
#include "test/support/synthetic/synthetic_run.hpp"

namespace hpcsample::test {
namespace {

/// The middle of the target's rest, as --from and --to take it.
std::string middle_of_rest(const Measured& run) {
  std::istringstream words(run.result.out);
  std::string started;
  double resting = 0;
  double solving = 0;
  words >> started >> resting >> solving;
  return std::to_string((resting + solving) / 2);
}

void expect_windows_to_part_the_stages(const Measured& run) {
  const std::string middle = middle_of_rest(run);
  for (const char* metric : {"CPUTIME", "REALTIME"}) {
    const Folded whole = Folded::of(run.directory, {"-m", metric});
    const Folded before = Folded::of(run.directory, {"-m", metric, "--to", middle});
    const Folded after = Folded::of(run.directory, {"-m", metric, "--from", middle});
    EXPECT_GT(whole.under("set_up"), 0);
    EXPECT_GT(whole.under("solve"), 0);
    EXPECT_EQ(before.under("solve"), 0) << before.text();
    EXPECT_EQ(after.under("set_up"), 0) << after.text();
    EXPECT_NEAR(before.total() + after.total(), whole.total(), 2);
  }
}

TEST(Windows, TheyPartARunInEveryFormatAndThePhasesAreNamed) {
  const Measured run("stages", {}, {"-t", "--sampler", "ptrace"});
  expect_windows_to_part_the_stages(run);
  const std::string middle = middle_of_rest(run);
  for (const char* format : {"text", "csv", "speedscope", "chrome-trace", "json"}) {
    const Result result = run.try_report({"--format", format, "--from", middle});
    EXPECT_THAT(result.out, HasSubstr("solve")) << format;
    EXPECT_THAT(result.out, Not(HasSubstr("set_up"))) << format;
    EXPECT_THAT(result.out + result.err, HasSubstr("The time window used is")) << format;
  }
  const Result diff = test::run(
      {hpcsample_path(), "diff", run.directory, run.directory, "--to", middle, "-f", "json"});
  EXPECT_THAT(diff.out, HasSubstr("set_up"));
  EXPECT_THAT(diff.out, Not(HasSubstr("solve")));

  const nlohmann::json json = run.json({"--from", middle});
  const double from = json["window"]["from"];
  const double to = json["window"]["to"];
  EXPECT_NEAR(from, std::stod(middle), json["window"]["slice_seconds"].get<double>() / 2 + 1e-6);
  EXPECT_NEAR(json["run"]["elapsed_seconds"], to - from, 1e-3);
  EXPECT_NEAR(json["metrics"][1]["total"], to - from, 0.05 * (to - from));

  std::vector<std::string> phases;
  const nlohmann::json whole = run.json();
  for (const auto& phase : whole["phases"]) phases.push_back(phase["functions"][0]["name"]);
  // On a busy machine, the start of the program may take long enough to be a phase.
  EXPECT_THAT(phases, testing::IsSupersetOf({"set_up", "rest", "solve"}));
  EXPECT_THAT(run.report({}), HasSubstr("rest [sleep]"));

  EXPECT_THAT(run.try_report({"--from", "1h"}).err, HasSubstr("the run ended after"));
  EXPECT_THAT(run.try_report({"--from", "2", "--to", "1s"}).err, HasSubstr("not later than"));
  EXPECT_EQ(run.try_report({"--from", "soon"}).exit_code, 125);
}

TEST(Windows, SamplesFromPerfEventsHaveTheirTimesToo) {
  const Measured run("stages", {});
  const Folded before = Folded::of(run.directory, {"--to", middle_of_rest(run)});
  const Folded after = Folded::of(run.directory, {"--from", middle_of_rest(run)});
  EXPECT_EQ(before.under("solve"), 0) << before.text();
  EXPECT_GT(after.under("solve"), 400'000) << after.text();
  // A sample stands for the running time up to the next, which may come after the rest. A period
  // has up to 6.7 ms, and its weight may be doubled.
  EXPECT_LT(after.under("set_up"), 14'000) << after.text();
}

TEST(Windows, TheySurviveFlushesInTheOlderFormat) {
  expect_windows_to_part_the_stages(Measured(
      "stages", {}, {"--file-version", "2", "--memory-limit", "100", "--sampler", "ptrace"}));
}

TEST(Windows, AnOlderMeasurementOpensAndSaysWhatItLacks) {
  const TempDir temp;
  SyntheticRun(temp / "old").add({}, {{{"main", "solve"}, 1}});
  const Command report = {hpcsample_path(), "report", temp / "old"};
  EXPECT_THAT(run(report).out, HasSubstr("solve"));
  const Result windowed = run(report + Command{"--from", "0.5"});
  EXPECT_EQ(windowed.exit_code, 125);
  EXPECT_THAT(windowed.err, HasSubstr("it has no time slices"));
  EXPECT_THAT(run(report + Command{"--view", "resources"}).out,
              HasSubstr("no record of resources"));
}

}  // namespace
}  // namespace hpcsample::test
