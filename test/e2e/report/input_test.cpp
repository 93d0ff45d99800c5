#include <filesystem>
#include <fstream>

#include "fnbounds/base/file.hpp"
#include "test/e2e/report/runs.hpp"
#include "test/support/folded.hpp"

namespace hpcsample::test {
namespace {

void expect_refusal(const Command& arguments, const std::string& message) {
  const Result result = run_report(arguments);
  EXPECT_EQ(result.exit_code, 125);
  EXPECT_EQ(result.out, "");
  EXPECT_THAT(result.err, HasSubstr(message));
}

TEST(BadInput, FaultyFilesAreNamedAndTheRestIsReported) {
  const TempDir temp;
  {
    SyntheticRun run(temp.path());
    run.add({.rank = 0}, {{{"main"}, 1}});
    std::filesystem::resize_file(run.add({.rank = 1}, {{{"main"}, 2}}), 300);
    run.add({.rank = 2}, {{{"main"}, -4}});
  }
  std::ofstream(temp / "notes.hpcrun") << "not a profile";
  for (const char* format : {"text", "folded", "json"}) {
    const Result result = run_report({temp.path(), "--format", format});
    EXPECT_EQ(result.exit_code, 0);
    for (const char* expected :
         {"incomplete: 3 files", "app-000001-", "app-000002-", "notes.hpcrun"}) {
      EXPECT_THAT(result.out + result.err, HasSubstr(expected));
    }
  }
  EXPECT_EQ(Folded::of(temp.path()).text(), "main 1000000\n");
}

TEST(BadInput, NothingReadableIsAnError) {
  const TempDir temp;
  expect_refusal({temp / "absent"}, "No such file or directory");
  expect_refusal({temp.path()}, "holds no .hpcrun file");
  std::ofstream(temp / "a-000000-000-1-1-0.hpcrun")
      << "HPCRUN-profile____03.00b" << std::string(200, '\0');
  expect_refusal({temp.path()}, "03.00");
}

TEST(BadInput, MistakesInOptionsGetARemedy) {
  const TempDir temp;
  const std::string job = write_job(temp);
  expect_refusal({job, "--metric", "cycles"}, "holds only CPUTIME, REALTIME");
  expect_refusal({job, "--rank", "7"}, "ranks 0 to 1");
  expect_refusal({job, "--veiw", "flat"}, "--view");
  expect_refusal({job, "--focus", "a["}, "regular expression");
  expect_refusal({job, "-o", temp / "absent/report.txt"}, "No such file or directory");
  expect_refusal({job, "-o", "/dev/full"}, "No space left");
  std::ofstream(temp / "kept.txt") << "kept";
  expect_refusal({temp / "absent", "-o", temp / "kept.txt"}, "absent");
  EXPECT_EQ(read_file(temp / "kept.txt"), "kept");
}

TEST(Hpcrun, BothFormatsAreReportedWithoutTheirBinaries) {
  const std::string samples = HPCSAMPLE_SOURCE_DIR "/../shared/formats/samples/";
  if (!std::filesystem::exists(samples)) GTEST_SKIP() << "no samples of hpcrun's";
  for (const char* name : {"loops-cputime-t.m", "loops-v2.m"}) {
    EXPECT_THAT(report({samples + name}), HasSubstr("4 threads"));
    EXPECT_THAT(report({samples + name, "-f", "chrome-trace"}), HasSubstr("\"thread 3\""));
  }
  const Folded named = Folded::of(samples + "loops-cputime-t.m");
  EXPECT_NEAR(named.total(), 3.97e6, 0.01e6);
  EXPECT_NEAR(named.under("func2"), 0.969e6, 0.001e6);
  EXPECT_THAT(Folded::of(samples + "small-v2.m").text(), HasSubstr("testmeas-small+0x"));
}

}  // namespace
}  // namespace hpcsample::test
