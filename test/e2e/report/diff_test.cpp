#include "test/e2e/report/runs.hpp"

namespace hpcsample::test {
namespace {

Result run_diff(const Command& arguments) {
  return run(Command{hpcsample_path(), "diff"} + arguments);
}

/// Each rank computes for `work` seconds and spends `exchange` in MPI.
std::string write_ranks(const std::string& directory, int ranks, double work, double exchange) {
  SyntheticRun run(directory);
  for (int rank = 0; rank < ranks; ++rank) {
    run.add({.rank = rank},
            {{{"main", "solve"}, work}, {{"main", {"MPI_Allreduce", "libmpi.so"}}, exchange}});
  }
  return directory;
}

TEST(Diff, MatchesByNameRanksBySizeAndMarksNoise) {
  const TempDir temp;
  SyntheticRun(temp / "old")
      .add({},
           {{{"main", "steady"}, 2}, {{"main", "solve", "kernel"}, 4}, {{"main", "dropped"}, 1}});
  // Other addresses, and the kernel is now inlined.
  SyntheticRun(temp / "new")
      .add({}, {{{"main", {"solve", "app", 9, "kernel"}}, 1},
                {{"main", "added"}, 0.5},
                {{"main", "steady"}, 2.1}});
  const std::string text = squeezed(run_diff({temp / "old", temp / "new"}).out);
  EXPECT_THAT(text, HasSubstr("CPUTIME: 7.00 s -> 3.60 s, -3.40 s (-49%)"));
  EXPECT_THAT(text,
              HasSubstr("function -3.00 s -75% 4.00 s 1.00 s kernel -1.00 s gone 1.00 s 0 dropped "
                        "+500 ms new 0 500 ms added ~ +100 ms +5% 2.00 s 2.10 s steady"));
  EXPECT_THAT(text, HasSubstr("kernel <- solve <- main"));
  EXPECT_THAT(run_diff({temp / "old", temp / "new", "-f", "folded"}).out,
              HasSubstr("main;solve;kernel 4000000 1000000\n"));
  EXPECT_THAT(run_diff({temp / "old", temp / "new", "-f", "json"}).out,
              HasSubstr(R"("functions":[{"name":"kernel","self":{"before":4,"after":1,)"));
}

std::string write_phases(const std::string& directory, double setup, double solve) {
  SyntheticRun(directory).add({}, {{{"main", "setup"}, setup}, {{"main", "solve"}, solve}});
  return directory;
}

TEST(Diff, ATotalHasNoSamplingErrorButAShareOfItHas) {
  const TempDir temp;
  const Command runs = {write_phases(temp / "old", 0.10, 0.15),
                        write_phases(temp / "new", 0.11, 0.3)};
  EXPECT_THAT(run_diff(runs + Command{"-f", "json"}).out,
              HasSubstr(R"("total":{"before":0.25,"after":0.41,"noise":0,"within_noise":false})"));
  EXPECT_THAT(run_diff(runs + Command{"--focus", "setup"}).out, HasSubstr("within sampling noise"));
}

TEST(DiffGate, FailsOnARiseAboveTheLimitAndNamesWhatGrew) {
  const TempDir temp;
  const std::string before = write_phases(temp / "old", 4, 6);
  const std::string after = write_phases(temp / "new", 4.1, 8.9);
  const Result failed = run_diff({before, after, "--fail-above", "20%"});
  EXPECT_EQ(failed.exit_code, 1);
  EXPECT_THAT(
      failed.out,
      testing::EndsWith("FAILED: CPUTIME went from 10.0 s to 13.0 s (+30.0%), which is above "
                        "the limit of +20%.\n  solve grew by 2.90 s, from 6.00 s to 8.90 s\n"));
  const Result json = run_diff({before, after, "--fail-above=20", "-f", "json"});
  EXPECT_EQ(json.exit_code, 1);
  EXPECT_THAT(json.out,
              HasSubstr(R"("gate":{"limit_percent":20,"failed":true,"grew":[{"name":"solve")"));
  EXPECT_THAT(json.err, HasSubstr("solve grew"));

  const auto status = [&](const Command& more) {
    return run_diff(Command{before, after} + more).exit_code;
  };
  EXPECT_EQ(status({}), 0);
  EXPECT_EQ(status({"--fail-above", "30 %"}), 0);
  EXPECT_EQ(status({"--fail-above", "150%"}), 0);
  EXPECT_EQ(status({"--fail-above", "40%", "--focus", "solve"}), 1);
  EXPECT_EQ(status({"--fail-above", "1%", "--focus", "setup"}), 0);  // Within noise.
  EXPECT_EQ(run_diff({after, before, "--fail-above", "0"}).exit_code, 0);
  EXPECT_EQ(run_diff({before, before, "--fail-above", "0"}).exit_code, 0);
}

TEST(DiffGate, NeverPassesOnWhatItCannotJudge) {
  const TempDir temp;
  const std::string whole = write_phases(temp / "whole", 4, 6);
  SyntheticRun(temp / "killed").add({.complete = false}, {{{"main", "solve"}, 1}});
  const std::vector<std::pair<Command, std::string>> cases = {
      {{whole, temp / "killed"}, "lacks a part of its run"},
      {{whole, whole, "--focus", "slove"}, "no run has any CPUTIME"},
      {{whole, whole + "/", "vs", whole}, "named twice"},
      {{whole, whole, "vs"}, "between the runs"},
      {{whole, whole, whole}, "BEFORE... vs AFTER..."},
      {{whole, whole, "--fail-above", "-5%"}, "such as 20%"}};
  for (const auto& [arguments, message] : cases) {
    const Result result = run_diff(arguments + Command{"--fail-above", "5%"});
    EXPECT_EQ(result.exit_code, 125) << message;
    EXPECT_THAT(squeezed(result.err), HasSubstr(message));
  }
}

TEST(DiffGate, TellsANoisyMachineFromARegressionByRepeatedRuns) {
  const TempDir temp;
  int written = 0;
  const auto side = [&](std::initializer_list<double> times) {
    Command runs;
    for (const double solve : times)
      runs.push_back(write_phases(temp / std::to_string(++written), 1, solve));
    return runs;
  };
  const Command gate = {"--fail-above", "10%"};
  const Result noisy = run_diff(side({7, 9, 11}) + Command{"vs"} + side({13, 9, 11}) + gate);
  EXPECT_EQ(noisy.exit_code, 0);
  EXPECT_THAT(noisy.out,
              HasSubstr("(+20.0%), which is above the limit of +10% but within the noise"));
  const Result calm = run_diff(side({8.9, 9, 9.1}) + Command{"vs"} + side({11.1, 10.9}) + gate);
  EXPECT_EQ(calm.exit_code, 1);
  EXPECT_THAT(calm.out, HasSubstr("solve grew by 2.00 s, from 9.00 s to 11.0 s"));
}

TEST(Diff, ShowsWhereScalingIsLost) {
  const TempDir temp;
  const std::string small = write_ranks(temp / "2", 2, 8, 1);
  const std::string strong =
      squeezed(run_diff({"--scaling", "strong", small, write_ranks(temp / "8", 8, 2, 1)}).out);
  EXPECT_THAT(strong, HasSubstr("from 2 to 8 ranks: 75.0% efficient"));
  EXPECT_THAT(strong, HasSubstr("+6.00 s 25.0% 2.00 s 8.00 s MPI_Allreduce"));
  EXPECT_THAT(strong, Not(HasSubstr("solve")));
  const std::string weak =
      squeezed(run_diff({"--scaling", "weak", small, write_ranks(temp / "w", 8, 8, 2)}).out);
  EXPECT_THAT(weak, HasSubstr("90.0% efficient"));
  EXPECT_THAT(weak, HasSubstr("+1.00 s 10.0% 1.00 s 2.00 s MPI_Allreduce"));

  const Result same = run_diff({"--scaling", "strong", small, small});
  EXPECT_EQ(same.exit_code, 125);
  EXPECT_THAT(same.err, HasSubstr("both runs have 2 ranks"));
}

}  // namespace
}  // namespace hpcsample::test
