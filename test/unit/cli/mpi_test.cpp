#include <gtest/gtest.h>

#include "tracer/mpi/job.hpp"
#include "tracer/mpi/placement.hpp"
#include "tracer/stacks/stack_json.hpp"
#include "tracer/stacks/stack_tree.hpp"

namespace hpcsample::mpi {
namespace {

using Strings = std::vector<std::string>;

std::optional<int> rank_among(Strings variables) {
  return Environment(std::move(variables)).rank();
}

TEST(Environment, TheMpiLauncherComesBeforeTheBatchSystem) {
  for (const std::string name : {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "PALS_RANKID",
                                 "JSM_NAMESPACE_RANK", "FLUX_TASK_RANK"}) {
    EXPECT_EQ(rank_among({"SLURM_PROCID=1", name + "=5"}), 5) << name;
  }
  EXPECT_EQ(rank_among({"PMI_RANK=1", "OMPI_COMM_WORLD_RANK=5"}), 5);
  EXPECT_EQ(rank_among({"PMI_RANK=junk", "PMIX_RANK=-2", "SLURM_PROCID=3"}), 3);
  EXPECT_EQ(rank_among({"PMI_RANKS=1"}), std::nullopt);
}

TEST(Environment, TheShellOfABatchJobIsNoRank) {
  EXPECT_EQ(rank_among({"SLURM_PROCID=0", "SLURM_JOB_NODELIST=n1"}), std::nullopt);
  EXPECT_EQ(rank_among({"SLURM_PROCID=0", "SLURM_JOB_NODELIST=n1", "SLURM_STEP_ID=0"}), 0);
}

TEST(Environment, TheShellOfSrunPtyIsNoRankButWhatItLaunchesIs) {
  const auto rank_with = [](Strings more) {
    more.insert(more.end(), {"SLURM_PROCID=0", "SLURM_STEP_ID=0", "SLURM_PTY_PORT=45418"});
    return rank_among(more);
  };
  EXPECT_EQ(rank_with({}), std::nullopt);
  EXPECT_EQ(rank_with({"PMIX_RANK=0", "PMIX_NAMESPACE=slurm.pmix.7.0"}), std::nullopt);
  EXPECT_EQ(rank_with({"PMI_RANK=0"}), std::nullopt);
  EXPECT_EQ(rank_with({"PMI_RANK=0", "MPI_LOCALRANKID=0"}), 0);
  EXPECT_EQ(rank_with({"OMPI_COMM_WORLD_RANK=0"}), 0);
  EXPECT_EQ(rank_with({"SLURM_PROCID=3"}), 3);
}

TEST(Environment, ARankMayHaveTheNumberOfTheProxyThatStartedIt) {
  const Environment proxy({"PMI_RANK=1", "SLURM_PROCID=1"});
  EXPECT_TRUE(proxy.inherits_rank_from(proxy));
  EXPECT_FALSE(
      Environment({"PMI_RANK=1", "SLURM_PROCID=1", "MPI_LOCALRANKID=0"}).inherits_rank_from(proxy));
}

TEST(Environment, JobIdsFollowHpcrunsOrderAndFitAFileName) {
  EXPECT_EQ(Environment({"SLURM_JOB_ID=1", "PBS_JOBID=2.head", "LSB_JOBID=3"}).job_id(), "3");
  EXPECT_EQ(Environment({"FLUX_JOB_ID=../x"}).job_id(), ".._x");
}

TEST(Selection, AFractionPicksItsShareOfRanksAndOneOfThemIsFirst) {
  const Selection selection{.fraction = 0.1};
  int picked = 0;
  int first = 0;
  for (int rank = 0; rank < 10'000; ++rank) {
    if (!selection.includes(rank, std::nullopt, "job")) continue;
    ++picked;
    first += selection.is_first(rank, std::nullopt, "job") ? 1 : 0;
  }
  EXPECT_NEAR(picked, 1000, 120);  // Four standard deviations.
  EXPECT_EQ(first, 1);
}

TEST(Placement, ALaunchersHelpersDoNotTakeTheRankThatItInherited) {
  const Strings shell = {"SLURM_PROCID=0", "SLURM_STEP_ID=0"};
  Placement place({.outer = Environment(shell)}, [](const std::string&) {});
  EXPECT_EQ(place({1, "/usr/bin/ssh", shell}).rank, std::nullopt);
  EXPECT_EQ(place({2, "/usr/bin/hydra_pmi_proxy", {"SLURM_PROCID=1"}}).rank, std::nullopt);
  EXPECT_EQ(place({3, "/app", {"SLURM_PROCID=0", "SLURM_STEP_ID=0", "PMI_RANK=0"}}).rank, 0);
}

TEST(HostPart, SurvivesTheCommandLine) {
  const HostPart sent{.ranks = {{10, 0}, {11, 7}}, .daemons = {9}, .daemon_mark = "n1:4000"};
  const HostPart received = decode_host_part(encode(sent));
  EXPECT_EQ(received.ranks, sent.ranks);
  EXPECT_EQ(received.daemons, sent.daemons);
  EXPECT_EQ(received.daemon_mark, sent.daemon_mark);
  for (const char* bad : {"", "v2,r1:0", "v1,r1", "v1,r-1:0", "v1,x"}) {
    EXPECT_THROW(decode_host_part(bad), Error) << bad;
  }
}

TEST(Job, DaemonsAreRecognisedInRemoteShellCommands) {
  const auto hydra = daemon_started_by({"ssh", "-x", "n2", "\"/usr/bin/hydra_pmi_proxy\"",
                                        "--control-port", "n1:40", "--rmk", "user"});
  ASSERT_TRUE(hydra);
  EXPECT_EQ(hydra->host + " " + hydra->daemon_mark, "n2 n1:40");
  const auto prte = daemon_started_by({"ssh", "-oA=b", "n3", "P=/opt;export P; /opt/bin/prted",
                                       "--prtemca", "ess_base_nspace", "\"prterun-n1-7@0\""});
  ASSERT_TRUE(prte);
  EXPECT_EQ(prte->host + " " + prte->daemon_mark, "n3 prterun-n1-7@0");
  EXPECT_FALSE(daemon_started_by({"ssh", "n2", "ls"}));
  EXPECT_FALSE(daemon_started_by({"hydra_pmi_proxy", "--control-port", "n1:40"}));
}

StackGroup stack_of_rank(int rank, const Strings& functions) {
  StackGroup group{.threads = {{"n1", 100 + rank, 100 + rank, rank}}, .main_threads = true};
  for (const std::string& function : functions)
    group.frames.push_back({function, "app", "/a.c", 3});
  keep_essentials(group);
  return group;
}

TEST(Stacks, TheOddOneOutLeadsAndRanksThatPollInOneCallStayTogether) {
  std::vector<StackGroup> stacks;
  for (const int rank : {0, 1, 2, 4, 5}) {
    stacks.push_back(
        stack_of_rank(rank, {"_start", "main", "PMPI_Wait", "poll" + std::to_string(rank)}));
  }
  stacks.push_back(stack_of_rank(3, {"_start", "main", "solve", "solve", "solve"}));
  const auto merged = stacks_from_json("Welcome!\n" + stacks_as_json(merge_groups(stacks), {}));
  EXPECT_EQ(stacks_as_tree(merged, false), R"(6 ranks on 1 host, 6 threads

Main threads: ranks 0-5
  main  at a.c:3
  +- rank 3
  |    solve  at a.c:3  (3 times)
  |    => running
  +- ranks 0-2,4-5
       MPI_Wait  in app
       => waiting in MPI_Wait

In short:
  rank 3         running in solve at a.c:3  (n1, pid 103)
  ranks 0-2,4-5  waiting in MPI_Wait, from main at a.c:3
)");
}

TEST(Stacks, ABrokenAnswerIsAnError) {
  for (const char* answer : {"", R"({"format":"hpcsample-stacks","version":1,"groups":[{)",
                             R"({"format":"hpcsample-stacks","version":2,"groups":[]})"}) {
    EXPECT_THROW(stacks_from_json(answer), Error) << answer;
  }
}

}  // namespace
}  // namespace hpcsample::mpi
