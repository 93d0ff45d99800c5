#include <gtest/gtest.h>

#include "fnbounds/base/text.hpp"
#include "output/format/trace.hpp"
#include "test/e2e/files/jobs.hpp"
#include "test/support/folded.hpp"

namespace hpcsample::test {
namespace {

/// By varied_work's own account, least first.
std::vector<double> seconds_used(const std::string& output) {
  std::vector<double> used;
  for (const std::string_view line : split(output, '\n')) {
    if (line.starts_with("used ")) used.push_back(std::stod(std::string(line.substr(5))));
  }
  std::sort(used.begin(), used.end());
  return used;
}

class MeasurementDirectory : public testing::Test {
 protected:
  const TempDir folder_;
  const std::string directory_ = folder_ / "m";
};

TEST_F(MeasurementDirectory, IsReadableWhileTheJobRunsAndAfterItIsKilled) {
  LastingJob job(directory_, {"-t"});
  job.await_checkpoint();
  double running = 0;
  await("a report", [&] { return (running = Folded::of(directory_).under("wander")) > 0.2e6; });
  job.kill_everything();
  EXPECT_GE(Folded::of(directory_).under("wander"), running - 10) << "rounding aside";
  for (const std::string& trace : files_in(directory_, ".hpctrace")) {
    EXPECT_EQ((std::filesystem::file_size(trace) - 32) % 12, 0U);
  }
}

TEST_F(MeasurementDirectory, MayBeDeletedWhileTheProgramRunsOn) {
  LastingJob job(directory_, {"-q"});
  job.await_checkpoint();
  await("the deletion", [&] { return run({"rm", "-rf", directory_}).exit_code == 0; });
  await("the message", [&] { return !job.err().empty(); });
  job.close_input();
  const Result result = job.wait();
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_TRUE(result.out.ends_with("done\n"));
  EXPECT_EQ(split(result.err, '\n').size(), 1U) << result.err;
}

TEST_F(MeasurementDirectory, HasTheSameTotalsInBothFormatsUnderAMemoryLimit) {
  for (const std::string version : {"2", "4"}) {
    const std::string directory = directory_ + version;
    const Result result =
        run({hpcsample_path(), "-o", directory, "--file-version", version, "-t", "-e",
             "CPUTIME@f1000", "--memory-limit", "16K", target_path("varied_work")});
    ASSERT_EQ(result.exit_code, 0) << result.err;
    std::vector<double> recorded = profile_totals(directory);
    std::sort(recorded.begin(), recorded.end());
    const std::vector<double> used = seconds_used(result.out);
    ASSERT_EQ(recorded.size(), 3U);
    for (const int thread : {0, 1, 2}) EXPECT_NEAR(recorded[thread], used.at(thread), 0.03);
    EXPECT_EQ(read_file(files_in(directory, ".log").at(0))->find("flushes: 0"), std::string::npos);
    for (const std::string& file : output::list_profiles(directory)) {
      const output::Profile profile = output::read_profile(file);
      EXPECT_EQ(std::to_string(raw(profile.version)), version);
      std::uintmax_t size = 32;
      output::read_trace(file, profile, [&](const output::TraceRecord&) { size += 12; });
      EXPECT_EQ(size, std::filesystem::file_size(file.substr(0, file.size() - 3) + "trace"));
    }
  }
}

TEST_F(MeasurementDirectory, HasHpcrunsShapeAndKeepsItsNamesAfterARebuild) {
  const std::string source = HPCSAMPLE_SOURCE_DIR "/test/targets/record/inlined.c";
  const Command compile = {"cc", "-O1", "-g", "-o", folder_ / "app", source};
  for (const std::string linking : {"-pie", "-static"}) {
    ASSERT_EQ(run(compile + Command{linking}).exit_code, 0);
    const std::string directory = directory_ + linking;
    ASSERT_EQ(run({hpcsample_path(), "-o", directory, folder_ / "app"}).exit_code, 0);
    const Folded before = Folded::of(directory);
    EXPECT_GT(before.under("main;hidden_work"), 0) << before.text();
    EXPECT_EQ(before.under("main;hidden_work"), before.under("hidden_work")) << before.text();
    EXPECT_EQ(before.text().find("__libc_start_call_main;main"), std::string::npos)
        << before.text();
    ASSERT_EQ(run(compile + Command{"-DWORK=other_work"}).exit_code, 0);
    EXPECT_EQ(Folded::of(directory).text(), before.text());
    const Result lines = run({hpcsample_path(), "report", directory, "--view", "lines"});
    EXPECT_NE(lines.out.find("inlined.c:1"), std::string::npos) << lines.out;
  }
}

}  // namespace
}  // namespace hpcsample::test
