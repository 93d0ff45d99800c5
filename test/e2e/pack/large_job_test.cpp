#include <sched.h>

#include <filesystem>
#include <fstream>
#include <random>

#include "test/e2e/pack/reports.hpp"
#include "test/support/synthetic/synthetic_run.hpp"

namespace hpcsample::test {
namespace {

/// 150 ranks of two threads on 15 hosts. The host n4 is slow, and so is rank 120.
class LargeJob : public testing::Test {
 protected:
  LargeJob() {
    SyntheticRun job(directory_);
    std::mt19937 random(1);
    for (int rank = 0; rank < 150; ++rank) {
      for (const std::uint32_t thread : {0, 1}) {
        output::Profile profile = job.empty_profile({.rank = rank, .thread = thread});
        profile.extras->host_name = "n" + std::to_string(rank / 10);
        const double slowness = rank == 120 ? 3 : rank / 10 == 4 ? 1.5 : 1;
        const std::uint32_t main = profile.nodes.size();
        profile.nodes.push_back(job.frame("main"));
        for (const Call& call :
             {Call("solve"), Call("MPI_Wait", "libmpi.so"),
              Call("stage" + std::to_string(rank / 40), "app", 1 + random() % 3)}) {
          const std::uint32_t node = profile.nodes.size();
          const double seconds = slowness * (1 + 1e-7 * (random() % 500'000));
          profile.nodes.push_back(job.frame(call));
          profile.nodes.back().parent = main;
          profile.values.insert(profile.values.end(), {{node, 0, seconds}, {node, 1, seconds}});
        }
        job.write(profile);
      }
    }
  }

  [[nodiscard]] std::string on_one_core(const Command& options) const {
    return must_run(Command{"taskset", "-c", std::to_string(sched_getcpu())} +
                    report_on(directory_, options));
  }

  TempDir temp_;
  const std::string directory_ = temp_ / "job";
  const std::string merged_ = temp_ / "job.hpcsample";
};

TEST_F(LargeJob, AllCoresGiveTheFiguresOfOne) {
  expect_same_figures(on_one_core({"-f", "json"}), must_run(report_on(directory_, {"-f", "json"})));
}

TEST_F(LargeJob, TheImbalanceViewNamesTheSlowRankAndHost) {
  const std::string view = report_text(directory_, {"--view", "imbalance"});
  for (const char* part :
       {"Work over 150 ranks", "11 ranks far from", "120 on n12", "over 15 hosts", "%  n4\n"}) {
    EXPECT_THAT(view, HasSubstr(part));
  }
}

TEST_F(LargeJob, AMergedFileStandsInForItsDirectory) {
  const std::vector<Command> requests = {{}, {"-f", "json"}, {"-f", "json", "--rank", "3,120"}};
  std::vector<std::string> expected;
  expected.reserve(requests.size());
  for (const Command& options : requests) expected.push_back(report_text(directory_, options));
  must_run(report_on(directory_, {"-o", merged_}));
  EXPECT_THAT(must_run({hpcsample_path(), "diff", directory_, merged_}), HasSubstr(" s, 0 (+0%)"));
  std::filesystem::remove_all(directory_);
  for (std::size_t index = 0; index < requests.size(); ++index) {
    EXPECT_TRUE(report_text(merged_, requests[index]) == expected[index]) << index;
  }

  // The summary reads no profile, and the first bytes after the header are one.
  std::fstream(merged_, std::ios::in | std::ios::out).seekp(40) << "damage";
  EXPECT_EQ(report_text(merged_), expected[0]);
  EXPECT_THAT(report_text(merged_, {"--rank", "0"}), HasSubstr("checksum"));
}

TEST_F(LargeJob, WhatCannotGoIntoAMergedFileIsRefusedBeforeAnyIsWritten) {
  for (const Command& options :
       {Command{"-o", merged_, "--rank", "1"}, Command{"-o", merged_, temp_.path()},
        Command{"-f", "hpcsample"}, Command{"-f", "hpcrun", "-o", directory_}}) {
    EXPECT_EQ(run(report_on(directory_, options)).exit_code, 125);
  }
  EXPECT_EQ(run(report_on(temp_ / "absent", {"-o", merged_})).exit_code, 125);
  EXPECT_EQ(files_in(temp_.path(), ""), std::vector{directory_});
}

TEST_F(LargeJob, WithoutAMatchingMpiRankZeroWorksAloneAndSaysSo) {
  const auto as_rank = [&](const std::string& rank) {
    return run(report_on(directory_, {"--rank", "1"}), {.environment = {"PALS_RANKID=" + rank}});
  };
  const Result first = as_rank("0");
  EXPECT_THAT(first.err, HasSubstr("rank 0 makes the report alone"));
  EXPECT_THAT(first.out, HasSubstr("solve"));
  const Result other = as_rank("1");
  EXPECT_EQ(other.exit_code, 0);
  EXPECT_EQ(other.out + other.err, "");
}

class MergeOverMpi : public LargeJob, public testing::WithParamInterface<std::string> {
 protected:
  /// Launchers listen on every address, so the job gets a network of its own.
  static Result on_three_ranks(const Command& command) {
    return run(
        Command{"unshare", "--map-root-user", "--net", "sh", "-c",
                "PATH=$PATH:/usr/sbin; ip link set lo up && exec \"$@\"", "sh",
                "mpiexec." + GetParam(), "-n", "3"} +
            command,
        {.environment = {"OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
                         "OMPI_MCA_pml=ob1", "OMPI_MCA_btl=self,vader", "OMPI_MCA_plm=isolated",
                         "OMPI_MCA_oob_tcp_if_include=lo", "OMPI_MCA_mpi_yield_when_idle=1",
                         "OMPI_MCA_rmaps_base_oversubscribe=1", "UCX_TLS=self,sm",
                         "HYDRA_LAUNCHER=fork", "HYDRA_IFACE=lo"}});
  }
};

TEST_P(MergeOverMpi, GivesTheFiguresOfOneProcessAndOnlyRankZeroPrints) {
  if (!have_program("mpicc." + GetParam())) GTEST_SKIP() << GetParam() << " is not installed";
  const std::string expected = report_text(directory_, {"-f", "json"});
  const Result merging = on_three_ranks(report_on(directory_, {"-o", merged_}));
  ASSERT_EQ(merging.exit_code, 0) << merging.err;
  EXPECT_THAT(merging.out + merging.err, testing::Not(HasSubstr("hpcsample:")));
  expect_same_figures(report_text(merged_, {"-f", "json"}), expected);
  // This reads the profiles that each rank has copied.
  const Command options = {"-f", "folded", "--thread", "1"};
  EXPECT_EQ(on_three_ranks(report_on(merged_, options)).out, on_one_core(options));

  const Result failing = on_three_ranks(report_on(directory_, {"--rank", "999"}));
  EXPECT_NE(failing.exit_code, 0);
  EXPECT_THAT(failing.err, HasSubstr("no profile matches"));
  EXPECT_EQ(failing.err.find("hpcsample: "), failing.err.rfind("hpcsample: "));
}

INSTANTIATE_TEST_SUITE_P(Debian, MergeOverMpi, testing::Values("openmpi", "mpich"),
                         [](const auto& instance) { return instance.param; });

}  // namespace
}  // namespace hpcsample::test
