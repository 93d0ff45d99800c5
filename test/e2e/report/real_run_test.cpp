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

}  // namespace
}  // namespace hpcsample::test
