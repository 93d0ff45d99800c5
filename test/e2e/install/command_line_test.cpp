#include <filesystem>

#include "test/e2e/install/expectations.hpp"
#include "test/support/child.hpp"
#include "test/support/workspace.hpp"

namespace hpcsample::test {
namespace {

TEST(CommandLine, AMistakeEndsWith125BeforeAnythingRuns) {
  const TempDir folder;
  for (const Command& mistake : std::vector<Command>{{"--trce"}, {"-e", "page-fautls"}}) {
    const Result result = run(Command{hpcsample_path()} + mistake + Command{"touch", "ran"},
                              {.directory = folder.path()});
    EXPECT_EQ(result.exit_code, 125);
    expect_contains(result.err, "Did you mean");
    EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
  }
}

TEST(CommandLine, AMistypedSubcommandIsNotFoundAndGetsAHint) {
  const Result result = run({hpcsample_path(), "reprot", "out"});
  EXPECT_EQ(result.exit_code, 127);
  expect_contains(result.err, "Did you mean report?");
  expect_contains(run({hpcsample_path(), "record", "./app"}).err, "needs no such word");
}

TEST(CommandLine, TheVersionListsWhatWasBuiltIn) {
  expect_contains(run({hpcsample_path(), "-V"}).out, "Elfutils 0.");
}

TEST(CommandLine, RankAndJobComeFromTheVariables) {
  const TempDir folder;
  const Result result = run({hpcsample_path(), "true"},
                            {.directory = folder.path(),
                             .environment = {"SLURM_JOB_ID=77", "SLURM_PROCID=1", "PMI_RANK=12"}});
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_EQ(result.err, "");
  const auto profiles = files_in(folder / "hpctoolkit-true-measurements-77", ".hpcrun");
  ASSERT_EQ(profiles.size(), 1U);
  expect_contains(profiles[0], "/true-000012-000-");
}

TEST(CommandLine, AnAttachedJobsDirectoryIsNamedAfterItsRanks) {
  if (!have_program("mpiexec.mpich")) GTEST_SKIP() << "MPICH is not installed";
  const TempDir folder;
  Child job({"mpiexec.mpich", "-n", "1", "bash", "-c", "echo ready; read -r line"});
  job.await_line("ready");
  const Result result =
      run({hpcsample_path(), "--attach", std::to_string(job.pid()), "--duration", "10ms"},
          {.directory = folder.path()});
  job.send("end\n");
  EXPECT_EQ(job.wait().exit_code, 0);
  EXPECT_EQ(result.exit_code, 0) << result.err;
  expect_contains(files_in(folder.path(), "").at(0), "/hpctoolkit-bash-measurements");
}

TEST(CommandLine, AProcessOutsideTheFractionRunsUntraced) {
  const TempDir folder;
  const Result result = run({hpcsample_path(), "-f", "0", "grep", "TracerPid", "/proc/self/status"},
                            {.directory = folder.path()});
  EXPECT_EQ(result.out, "TracerPid:\t0\n");
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

}  // namespace
}  // namespace hpcsample::test
