#include "test/e2e/stacks/profiled.hpp"

namespace hpcsample::test {
namespace {

class RealWorkload : public Profiled {
 protected:
  std::string workload(const std::string& name) {
    return dir_.copy(HPCSAMPLE_SOURCE_DIR "/test/bench/workloads/" + name);
  }

  void expect_whole(const Command& command, const std::string& hot_function) {
    sampling_ = {"-e", "CPUTIME@1000"};
    const Folded folded =
        profile(command, {"OMPI_MCA_ess_singleton_isolated=1", "HOME=" + dir_.path()});
    EXPECT_THAT(folded.text(), testing::HasSubstr(hot_function));
    // By count, since one sample after a stall can stand for more than a hundredth of the time.
    EXPECT_GE(logged("STACKS: whole: "), 0.99 * logged("(recorded: ")) << folded.text();
  }

 private:
  /// The sum over all logs of the number after `label`.
  [[nodiscard]] double logged(const std::string& label) const {
    double sum = 0;
    for (const std::string& path : files_in(output_, ".log")) {
      const std::string log = read_file(path).value_or("");
      sum += std::stod(log.substr(log.rfind(label)).substr(label.size()));
    }
    EXPECT_GT(sum, 0) << label;
    return sum;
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

TEST_F(RealWorkload, SortThroughLibunwindPtrace) {
  const std::string source = workload("sort.c");
  for (const std::string linking : {"-pie", "-static"}) {
    const std::string program = dir_ / ("sort" + linking);
    ASSERT_EQ(run({"gcc", "-O2", "-fPIE", linking, source, "-o", program}).exit_code, 0);
    expect_whole({"--unwinder", "libunwind", "--sampler", "ptrace", program, "8"}, "main;order");
  }
}

}  // namespace
}  // namespace hpcsample::test
