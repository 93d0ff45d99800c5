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
  expect_refusal({job, "-o", "/dev/null/report.txt"}, "Not a directory");
  expect_refusal({job, "-o", "/dev/full"}, "No space left");
  std::ofstream(temp / "kept.txt") << "kept";
  expect_refusal({temp / "absent", "-o", temp / "kept.txt"}, "absent");
  EXPECT_EQ(read_file(temp / "kept.txt"), "kept");
}

TEST(Operands, NoneMeansTheNewestMeasurementHere) {
  const TempDir temp;
  const Launch here{.directory = temp.path()};
  EXPECT_THAT(run_report({}, here).err, HasSubstr("there is none here"));
  auto changed = std::filesystem::file_time_type::clock::now();
  for (const char* name : {"sources", "new", "old"}) {
    std::filesystem::create_directory(temp / name);
    if (name != std::string("sources")) SyntheticRun(temp / name).add({}, {{{name}, 1}});
    std::filesystem::last_write_time(temp / name, changed -= std::chrono::hours(1));
  }
  const Result result = run_report({"-f", "folded"}, here);
  EXPECT_EQ(result.out, "new 1000000\n");
  EXPECT_THAT(result.err, HasSubstr("the newest measurement directory here is new"));
}

TEST(Operands, SingleProfilesKeepTheirNames) {
  const TempDir temp;
  Command profiles;
  {
    SyntheticRun run(temp.path());
    for (const int rank : {0, 1, 2})
      profiles.push_back(run.add({.rank = rank}, {{{"f"}, 1. + rank}}));
  }
  EXPECT_EQ(report({profiles[1], "-f", "folded"}), "f 2000000\n");
  EXPECT_EQ(report({profiles[1], profiles[2], "-f", "folded"}), "f 5000000\n");
  EXPECT_EQ(run_report({std::filesystem::path(profiles[2]).filename(), "-f", "folded"},
                       {.directory = temp.path()})
                .out,
            "f 3000000\n");
  expect_refusal({profiles[1], "-o", temp / "one.hpcsample"}, "Name the whole directory");
}

TEST(Operands, TheParentsOfTheOutputAreMade) {
  const TempDir temp;
  report({write_job(temp), "-o", temp / "reports/today/job.csv"});
  EXPECT_THAT(read_file(temp / "reports/today/job.csv").value_or(""), HasSubstr("main"));
}

class Archives : public testing::Test {
 protected:
  void SetUp() override { std::filesystem::create_directory(scratch_); }
  void TearDown() override { EXPECT_TRUE(std::filesystem::is_empty(scratch_)); }

  void shell(const std::string& script) const {
    const Result result = run({"sh", "-ec", script, job_}, {.directory = temp_.path()});
    ASSERT_EQ(result.exit_code, 0) << result.err;
  }
  [[nodiscard]] Result report_on(const Command& arguments) const {
    return run_report(arguments,
                      {.directory = temp_.path(), .environment = {"TMPDIR=" + scratch_}});
  }

  const TempDir temp_;
  const std::string job_ = write_job(temp_);
  const std::string scratch_ = temp_ / "scratch";
};

TEST_F(Archives, GiveTheFiguresOfTheDirectoryHoweverItWasPacked) {
  report({job_, "-o", temp_ / "job.hpcsample"});
  shell("tar -czf whole-path.tar.gz $0; tar -C $0 -cf inside.tar .; tar -cJf merged job.hpcsample");
  for (const char* archive : {"whole-path.tar.gz", "inside.tar", "merged"}) {
    EXPECT_EQ(report_on({archive, "-f", "folded"}).out, report({job_, "-f", "folded"})) << archive;
  }
  const std::string summary = report_on({"inside.tar"}).out;
  EXPECT_THAT(summary, HasSubstr("hpcsample report inside.tar"));
  EXPECT_THAT(summary, Not(HasSubstr(scratch_)));
}

TEST_F(Archives, WriteNothingOutsideTheirFolder) {
  shell(
      "mkdir kept; ln -s $PWD/kept link; echo x >note; tar -cf sent.tar link $0;"
      "for name in link/a ../b ../../c $PWD/kept/d; do"
      "  tar -rPf sent.tar --transform \"s,^note,$name,\" note; done");
  EXPECT_EQ(report_on({"sent.tar"}).exit_code, 0);
  EXPECT_TRUE(std::filesystem::is_empty(temp_ / "kept"));
  EXPECT_FALSE(std::filesystem::exists(temp_ / "c"));
}

TEST_F(Archives, WhatIsWrongWithOneIsNamed) {
  shell(
      "cp -r $0 a; cp -r $0 b; tar -czf two.tgz a b; head -c 400 two.tgz >cut.tgz;"
      "echo x >note; tar -cf none.tar note");
  EXPECT_THAT(report_on({"two.tgz"}).err, HasSubstr("2 measurements, such as a and b"));
  EXPECT_THAT(report_on({"cut.tgz"}).err, HasSubstr("it is damaged"));
  EXPECT_THAT(report_on({"none.tar"}).err, HasSubstr("holds no measurement"));
  EXPECT_THAT(report_on({"note"}).err, HasSubstr("not a measurement directory"));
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
