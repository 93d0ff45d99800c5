#include "test/e2e/stacks/profiled.hpp"

namespace hpcsample::test {
namespace {

class RealWorkload : public Profiled {
 protected:
  std::string workload(const std::string& name) {
    return dir_.copy(HPCSAMPLE_SOURCE_DIR "/test/bench/workloads/" + name);
  }

  void expect_whole(const Command& command, const std::string& hot_function) {
    const Folded folded =
        profile(command, {"OMPI_MCA_ess_singleton_isolated=1", "HOME=" + dir_.path()});
    EXPECT_THAT(folded.text(), testing::HasSubstr(hot_function));
    EXPECT_GE(folded.whole_share(), 0.99) << folded.text();
  }
};

TEST_F(RealWorkload, Lammps) {
  if (!have_program("lmp")) GTEST_SKIP() << "LAMMPS is not installed";
  expect_whole({"lmp", "-in", workload("in.lj"), "-log", "none"}, "PairLJCut::compute");
}

TEST_F(RealWorkload, Sqlite) {
  if (!have_program("sqlite3")) GTEST_SKIP() << "sqlite3 is not installed";
  expect_whole({"sqlite3", ":memory:", "-init", workload("q.sql"), ".quit"}, "sqlite3VdbeExec");
}

TEST_F(RealWorkload, StaticSort) {
  ASSERT_EQ(run({"gcc", "-O2", "-static", workload("sort.c"), "-o", dir_ / "sort"}).exit_code, 0);
  expect_whole({dir_ / "sort"}, "main;order");
}

}  // namespace
}  // namespace hpcsample::test
