// A real program under libgomp and LLVM's libomp, against the times that it measures itself.

#include <cmath>

#include "test/e2e/openmp/reports.hpp"

namespace hpcsample::test {
namespace {

class Runtime : public testing::TestWithParam<std::string> {};

TEST_P(Runtime, WorkersTimeAndIdleTimeGoWhereTheyBelong) {
  if (!have_program(GetParam())) GTEST_SKIP() << GetParam() << " is not installed";
  const TempDir temp;
  const std::string source = HPCSAMPLE_SOURCE_DIR "/test/targets/openmp/teams.c";
  const Result built = run({GetParam(), "-O2", "-g", "-fopenmp", source, "-o", temp / "teams"});
  ASSERT_EQ(built.exit_code, 0) << built.err;
  const std::string out = temp / "m";
  // On a loaded machine the two threads' times differ at random, which only a trace can follow.
  const Result ran = run({temp.install_hpcsample(), "-e", "CPUTIME@1000", "-e", "REALTIME@1000",
                          "-t", "--sampler", "ptrace", "-o", out, temp / "teams"},
                         {.as_user = true});
  ASSERT_EQ(ran.exit_code, 0) << ran.err;
  const auto truth = nlohmann::json::parse(ran.out);
  const double elapsed = truth["elapsed"];
  const std::string summary = report_text(out, {"--view", "imbalance"});
  SCOPED_TRACE(ran.out + summary);

  // The worker computes for 180 ms under fine(), and for 60 ms under coarse().
  const Folded worker = Folded::of(out, {"--thread", "1", "--focus", "^sweep$"});
  EXPECT_NEAR(worker.total(), 240e3, 40e3) << worker.text();
  EXPECT_NEAR(worker.under("main;fine;sweep") / worker.total(), 0.75, 0.1) << worker.text();
  EXPECT_NEAR(worker.under("main;coarse;sweep") / worker.total(), 0.25, 0.1) << worker.text();
  for (const std::string function : {"sweep", "uneven"}) {
    const std::string found = run({"grep", "-n", function + "'s region", source}).out;
    EXPECT_THAT(summary + worker.text(),
                ContainsRegex(function + " .OpenMP region[ 0-9]*. at line " +
                              found.substr(0, found.find(':')) + "[ ;]"));
  }
  EXPECT_THAT(run({hpcsample_path(), "diff", out, out, "-f", "folded"}).out,
              ContainsRegex(";sweep .OpenMP region[ 0-9]*.;work"));

  const Folded charged = Folded::of(out, {"-m", "OMP_IDLE"});
  EXPECT_NEAR(charged.under("main;alone") / 1e6, truth["serial"], 0.1 * elapsed);
  EXPECT_NEAR(charged.under("main;uneven") / 1e6, truth["uneven_idle"], 0.1 * elapsed);
  EXPECT_THAT(summary, HasSubstr("alone [serial]"));

  const nlohmann::json efficiency = parallel_use(out)["efficiency"];
  const double first = truth["useful"][0];
  const double second = truth["useful"][1];
  EXPECT_NEAR(efficiency["openmp"]["parallel"], (first + second) / 2 / elapsed, 0.1);
  EXPECT_NEAR(efficiency["openmp"]["communication"], std::fmax(first, second) / elapsed, 0.1);
}

INSTANTIATE_TEST_SUITE_P(Debian, Runtime, testing::Values("gcc", "clang"),
                         [](const auto& instance) { return instance.param; });

}  // namespace
}  // namespace hpcsample::test
