// Code that is made at run time: its names, lines and callers.

#include <filesystem>
#include <fstream>

#include "test/e2e/stacks/profiled.hpp"

namespace hpcsample::test {
namespace {

class Generated : public Profiled {
 protected:
  void TearDown() override {
    if (result_.out.starts_with("/tmp/perf-")) std::filesystem::remove(result_.out);
  }

  [[nodiscard]] std::string source_lines() const {
    return run({hpcsample_, "report", output_, "--view", "lines"}).out;
  }

  /// The listing is read every 20 ms, and so a few samples may go to the code that was replaced.
  static void expect_each_keeps_its_samples(const Folded& folded) {
    EXPECT_GT(folded.under("main;enter;first;for_first"), 0.6 * folded.under("for_first"))
        << folded.text();
    EXPECT_GT(folded.under("main;enter;second;for_second"), 0.6 * folded.under("for_second"))
        << folded.text();
  }
};

TEST_F(Generated, ReplacedCodeKeepsItsOwnSamplesInAPerfMap) {
  expect_each_keeps_its_samples(profile({build("jit.c"), "map"}));
}

TEST_F(Generated, AJitDumpGivesNamesAndLinesAlsoIfItIsWrittenLate) {
  const std::string program = build("jit.c");
  expect_each_keeps_its_samples(profile({program, "dump"}));
  EXPECT_THAT(source_lines(), testing::HasSubstr("script.toy:9"));
  expect_callers(profile({program, "dump-at-exit"}), "main;enter;first", "for_first");
  EXPECT_THAT(source_lines(), testing::HasSubstr("script.toy:7"));
}

TEST_F(Generated, AForkedChildHasItsParentsNames) {
  expect_callers(profile({build("jit.c"), "fork"}), "main;enter;first", "for_first");
}

TEST_F(Generated, AMapThatAContainerWritesAsItExitsIsRead) {
  const std::string program = std::filesystem::path(build("jit.c")).filename();
  const Folded folded =
      profile({"unshare", "-Urmpf", "sh", "-c",
               "mount -t tmpfs none /tmp && ./$0 map-at-exit >/dev/null", program});
  expect_callers(folded, "main;enter;first", "for_first");
}

TEST_F(Generated, APathThatWouldPassOverACallerIsPartial) {
  const Folded folded = profile({build("jit.c", {"-fno-omit-frame-pointer"}), "opaque"});
  EXPECT_GT(folded.under("for_first"), 0);
  EXPECT_EQ(folded.under("<partial call paths>;[jit];for_first"), folded.under("for_first"))
      << folded.text();
}

TEST_F(Generated, NumbasKernelsHaveNamesLinesAndCallers) {
  const std::string python = "/usr/bin/python3";
  if (!have_program("numba")) GTEST_SKIP() << "Numba is not installed";
  std::ofstream(dir_ / "kernel.py") << R"(import numba
@numba.njit(debug=True)
def kernel(n):
    total = 0.0
    for i in range(n):
        total += 1 / (total + i + 1)
    return total
def caller():
    return kernel(40_000_000)
caller()
)";
  sampling_ = {};
  const Folded folded = profile({python, "kernel.py"}, {"HOME=" + dir_.path()});
  EXPECT_THAT(folded.text(),
              testing::ContainsRegex("caller[^\n]*;__main__::kernel[(]long long[)] "));
  EXPECT_THAT(folded.text(), Not(testing::ContainsRegex("<partial[^\n]*__main__::kernel")));
  EXPECT_THAT(source_lines(), testing::HasSubstr("total += 1 / (total + i + 1)"));
}

}  // namespace
}  // namespace hpcsample::test
