#include "test/e2e/report/runs.hpp"

namespace hpcsample::test {
namespace {

TEST(RealRun, AnUnevenOpenMpRegionIsNamedWithItsThreadAndLine) {
  const TempDir temp;
  const Result result = run({hpcsample_path(), "-o", temp / "m", target_path("uneven_region")},
                            {.environment = {"OMP_WAIT_POLICY=passive"}});
  ASSERT_EQ(result.exit_code, 0) << result.err;
  const std::string summary = squeezed(report({temp / "m"}));
  EXPECT_THAT(summary, HasSubstr("The slowest is thread 1"));
  EXPECT_THAT(summary, HasSubstr("churn [inlined]"));
  EXPECT_THAT(summary, HasSubstr("sweep [OpenMP region 0]"));
  EXPECT_THAT(report({temp / "m", "--view", "lines"}), HasSubstr("for (volatile int step = 0;"));
}

TEST(RealRun, AColdPartIsItsFunctionAndOnlyTheCLibrarysNamesMeanWaiting) {
  const TempDir temp;
#ifndef __clang__
  ASSERT_THAT(run({"nm", target_path("cold_part")}).out, ContainsRegex("select[.a-z0-9]*[.]cold"));
#endif
  ASSERT_EQ(run({hpcsample_path(), "-o", temp / "m", target_path("cold_part")}).exit_code, 0);
  const Folded folded = Folded::of(temp / "m");
  EXPECT_GT(folded.under("main;select"), 0) << folded.text();
  EXPECT_EQ(folded.under("main;select"), folded.under("select")) << folded.text();
  EXPECT_THAT(folded.text(), Not(HasSubstr(".cold")));
  EXPECT_THAT(report({temp / "m", "--view", "lines"}), HasSubstr("sink += step;"));
  EXPECT_THAT(report({temp / "m", "--focus", "^select$"}), HasSubstr("computing 100.0%"));
}

}  // namespace
}  // namespace hpcsample::test
