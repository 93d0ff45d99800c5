// What is left of a measurement when files, threads or the sampler itself fail it.

#include <gtest/gtest.h>

#include <algorithm>

#include "test/e2e/files/jobs.hpp"
#include "test/support/folded.hpp"

namespace hpcsample::test {
namespace {

class Survival : public testing::Test {
 protected:
  Result report(const Command& options = {}) const {
    return run(Command{hpcsample_path(), "report", directory_} + options);
  }

  /// `run.complete` is the first field of that name.
  [[nodiscard]] bool is_complete() const {
    const Result json = report({"--format", "json"});
    EXPECT_EQ(json.exit_code, 0) << json.err;
    return json.out.find("\"complete\":true") == json.out.find("\"complete\":");
  }

  void build(const std::string& name, const Command& flags = {}) const {
    const std::string source = HPCSAMPLE_SOURCE_DIR "/test/targets/record/inlined.c";
    ASSERT_EQ(run(Command{"cc", "-O1", "-g", "-o", folder_ / name, source} + flags).exit_code, 0);
  }

  const TempDir folder_;
  const std::string directory_ = folder_ / "m";
};

TEST_F(Survival, ARunKilledAtItsStartOpensInEveryFormatAndIsIncomplete) {
  Child job({hpcsample_path(), "-o", directory_, "sh", "-c", "kill -KILL 0"});
  job.wait();
  for (const std::string& profile : files_in(directory_, ".hpcrun"))
    std::filesystem::remove(profile);
  EXPECT_FALSE(is_complete());
  const Result summary = report();
  EXPECT_NE((summary.out + summary.err).find("killed"), std::string::npos) << summary.out;
  for (const char* format : {"folded", "csv", "speedscope", "pprof", "html"}) {
    const Result result = report({"--format", format, "-o", folder_ / "out"});
    EXPECT_EQ(result.exit_code, 0) << format << ": " << result.err;
  }
}

TEST_F(Survival, CompleteProfilesDoNotMakeAKilledRunComplete) {
  build("app");
  Child job({hpcsample_path(), "-o", directory_, "sh", "-c", folder_ / "app; echo ran; read x"});
  job.await_line("ran");
  const auto is_app = [&](const std::string& path) {
    return path.starts_with(directory_ + "/app");
  };
  await("the ended program's profile", [&] {
    return std::ranges::any_of(output::list_profiles(directory_), [&](const std::string& path) {
      return is_app(path) && output::read_profile(path).extras->complete;
    });
  });
  ::kill(-job.pid(), SIGKILL);
  job.wait();
  for (const std::string& path : output::list_profiles(directory_)) {
    if (!is_app(path)) std::filesystem::remove(path);
  }
  EXPECT_FALSE(is_complete());
  const Result summary = report();
  EXPECT_NE((summary.out + summary.err).find("incomplete"), std::string::npos) << summary.out;
}

TEST_F(Survival, ProgramsOverwrittenInPlaceKeepTheirOwnNamesOrNone) {
  build("first", {"-DWORK=first_work"});
  build("second", {"-DWORK=second_work"});
  const Result result = run({hpcsample_path(), "-o", directory_, "sh", "-ec",
                             "cp first a; ./a; cp second a; cp second b; ./b; : >b; exit 7"},
                            {folder_.path()});
  EXPECT_EQ(result.exit_code, 7) << result.err;
  EXPECT_TRUE(is_complete());
  const Folded first = Folded::of(directory_, {"--process", "a"});
  EXPECT_GT(first.under("first_work"), 0) << first.text();
  EXPECT_EQ(first.under("second_work"), 0) << first.text();
  EXPECT_GT(Folded::of(directory_, {"--process", "b"}).under("second_work"), 0);
}

}  // namespace
}  // namespace hpcsample::test
