#include <gtest/gtest.h>

#include <filesystem>

#include "test/e2e/mpi/cluster.hpp"
#include "test/support/known_time.hpp"

namespace hpcsample::test {
namespace {

class RealLauncher : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (!have_program("mpicc." + GetParam())) GTEST_SKIP() << GetParam() << " is not installed";
    cluster = std::make_unique<Cluster>();
    out = cluster->folder() / "out";
  }

  static std::string program(const std::string& name) { return name + "_" + GetParam(); }
  static Command target(const std::string& name) { return {target_path(program(name))}; }
  static Command wrapper() { return {"sh", "-c", "\"$@\"; exit $?", "wrapper"}; }

  static Command launcher(int ranks) {
    return {"mpiexec." + GetParam(), "-n", std::to_string(ranks)};
  }
  /// Ranks go to the two hosts in turn.
  static Command launcher_on_two_hosts(int ranks) {
    return launcher(ranks) + (GetParam() == "mpich"
                                  ? Command{"-hosts", "nodea,nodeb", "-genv", "UCX_TLS", "self,tcp"}
                                  : Command{"--host", "nodea,nodeb", "--map-by", "node"});
  }

  [[nodiscard]] Command profiler() const {
    return {hpcsample_path(), "-e", "CPUTIME@f1000", "-o", out};
  }

  void expect_each_rank_has_its_work() const {
    EXPECT_EQ(ranks_in(out, program("unequal")), (std::set{0, 1}));
    for (const int rank : {0, 1}) {
      const Folded profile = Folded::of(out, {"--rank", std::to_string(rank)});
      EXPECT_TRUE(has_known_time(out, profile, "main;work", (rank + 1) * 400e3, 0.05));
    }
  }

  static std::string pid_once_all_say(const Child& job, const std::string& event,
                                      std::size_t ranks) {
    await("all ranks", [&] { return occurrences(job.out(), event) == ranks; });
    return job.await_line("pid ");
  }

  /// Looks until the ranks have got from their last word to the call in which they hang.
  [[nodiscard]] Result stacks_of_hung_job(const Command& launch, const Command& options) const {
    const auto job = cluster->start(launch + target("hang"));
    const std::string pid = pid_once_all_say(*job, "hangs", 4);
    Result stacks;
    await("the hang", [&] {
      stacks = cluster->run(Command{hpcsample_path(), "stacks", pid} + options);
      return stacks.exit_code != 0 ||
             (occurrences(stacks.out, "  ranks 1-3  waiting in MPI_") > 0 &&
              occurrences(stacks.out, "  rank 0     waiting in MPI_") > 0);
    });
    return stacks;
  }

  static void expect_rank_0_apart(const Result& stacks) {
    EXPECT_EQ(stacks.exit_code, 0);
    EXPECT_EQ(stacks.err, "");
    EXPECT_EQ(occurrences(stacks.out, "Main threads: ranks 0-3\n"), 1U) << stacks.out;
    for (const char* line : {"rank 0     waiting in MPI_Recv, from halo at hang.c:7",
                             "ranks 1-3  waiting in MPI_Barrier, from main at hang.c:18"}) {
      EXPECT_EQ(occurrences(stacks.out, line), 1U) << stacks.out;
    }
  }

  std::unique_ptr<Cluster> cluster;
  std::string out;
};

TEST_P(RealLauncher, RanksUnderTheirOwnTracersShareADirectoryAndASummary) {
  const Result run = cluster->run(launcher(2) + profiler() + target("unequal"));
  ASSERT_EQ(run.exit_code, 0) << run.err;
  expect_each_rank_has_its_work();
  EXPECT_EQ(occurrences(run.err, "hpcsample report"), 1U) << run.err;
  EXPECT_EQ(occurrences(run.err, "earlier run"), 0U) << run.err;
}

TEST_P(RealLauncher, RanksBelowOneTracerAreToldApartBehindAWrapperScript) {
  const Result run = cluster->run(profiler() + launcher(2) + wrapper() + target("unequal"));
  ASSERT_EQ(run.exit_code, 0) << run.err;
  expect_each_rank_has_its_work();
  const std::string of_rank_0 = Folded::of(out, {"--rank", "0"}).text();
  EXPECT_EQ(occurrences(of_rank_0, "orterun") + occurrences(of_rank_0, "hydra"), 0U) << of_rank_0;
}

TEST_P(RealLauncher, AttachingToTheLauncherFindsTheRanks) {
  const auto job = cluster->start(launcher(2) + target("unequal") + Command{"attach"});
  const std::string pid = pid_once_all_say(*job, "is untraced", 2);
  const Result run = cluster->run(profiler() + Command{"--attach", pid});
  ASSERT_EQ(run.exit_code, 0) << run.err;
  EXPECT_EQ(job->wait().exit_code, 0);
  expect_each_rank_has_its_work();
}

TEST_P(RealLauncher, UnselectedRanksRunUntracedAndTheFirstSelectedOneReports) {
  const Command work = target("unequal") + Command{"run", "0.01"};
  for (const Command& command : {launcher(3) + profiler() + Command{"--ranks", "1-2"} + work,
                                 profiler() + Command{"-olr", "1,2"} + launcher(3) + work}) {
    std::filesystem::remove_all(out);
    const Result run = cluster->run(command);
    ASSERT_EQ(run.exit_code, 0) << run.err;
    EXPECT_EQ(occurrences(run.out, "rank 0 is untraced"), 1U) << run.out;
    EXPECT_EQ(ranks_in(out, program("unequal")), (std::set{1, 2}));
    EXPECT_EQ(occurrences(run.err, "hpcsample report"), 1U) << run.err;
  }
}

TEST_P(RealLauncher, StacksSetsTheStuckRankApartAndLeavesNoFiles) {
  expect_rank_0_apart(stacks_of_hung_job(launcher(4) + wrapper(), {}));
  EXPECT_TRUE(std::filesystem::is_empty(cluster->folder().path()));
}

TEST_P(RealLauncher, TwoHostsLaunched) {
  const Result run = cluster->run(launcher_on_two_hosts(2) + profiler() + target("unequal"));
  ASSERT_EQ(run.exit_code, 0) << run.err;
  expect_each_rank_has_its_work();
}

TEST_P(RealLauncher, TwoHostsBelowOneTracerEarnTheRightCommand) {
  const Command work = target("unequal") + Command{"run", "0.01"};
  const Result run = cluster->run(profiler() + launcher_on_two_hosts(2) + work);
  ASSERT_EQ(run.exit_code, 0) << run.err;
  EXPECT_EQ(occurrences(run.err, "only 1 of the 2 ranks run on this host"), 1U) << run.err;
  EXPECT_EQ(occurrences(run.err, " hpcsample " + work[0] + " run 0.01"), 1U) << run.err;
}

TEST_P(RealLauncher, TwoHostsAttachedUntilCtrlC) {
  const auto job = cluster->start(launcher_on_two_hosts(2) + target("unequal") + Command{"linger"});
  const std::string pid = pid_once_all_say(*job, "is untraced", 2);
  const auto tracer = cluster->start(
      profiler() + Command{"--attach", pid, "--remote-shell", Cluster::remote_shell()});
  pid_once_all_say(*job, "has worked", 2);
  ASSERT_EQ(cluster->run({"sh", "-c", "kill -INT " + tracer->await_line("pid ")}).exit_code, 0);
  const Result run = tracer->wait();
  ASSERT_EQ(run.exit_code, 0) << run.err;
  EXPECT_EQ(occurrences(run.err, "profiled ranks 0-1"), 1U) << run.err;
  EXPECT_EQ(job->wait().exit_code, 0);
  expect_each_rank_has_its_work();
}

TEST_P(RealLauncher, TwoHostsHung) {
  const Result stacks =
      stacks_of_hung_job(launcher_on_two_hosts(4), {"--remote-shell", Cluster::remote_shell()});
  expect_rank_0_apart(stacks);
  EXPECT_TRUE(stacks.out.starts_with("4 ranks on 2 hosts")) << stacks.out;
}

TEST(Lammps, TheDefaultReportNamesTheSlowRankAndTheOthersWait) {
  if (!have_program("lmp") || !have_program("mpiexec.openmpi")) GTEST_SKIP() << "no LAMMPS";
  const Cluster cluster;
  const std::string input = HPCSAMPLE_SOURCE_DIR "/test/e2e/mpi/in.imbalance";
  const Result job = cluster.run({"mpiexec.openmpi", "-n", "2", hpcsample_path(), "-o", "out",
                                  "lmp", "-in", input, "-log", "none"});
  ASSERT_EQ(job.exit_code, 0) << job.err;
  const std::string report = run({hpcsample_path(), "report", cluster.folder() / "out"}).out;
  EXPECT_EQ(occurrences(report, "The slowest is rank 0"), 1U) << report;
  EXPECT_EQ(occurrences(report, "Rank 1 waits in MPI"), 1U) << report;
}

INSTANTIATE_TEST_SUITE_P(Debian, RealLauncher, testing::Values("openmpi", "mpich"),
                         [](const auto& instance) { return instance.param; });

}  // namespace
}  // namespace hpcsample::test
