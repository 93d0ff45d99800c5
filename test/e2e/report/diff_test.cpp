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
