// The commands of docs/recipes.md, as they are written there.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>

#include "fnbounds/base/file.hpp"
#include "fnbounds/base/text.hpp"
#include "test/support/child.hpp"
#include "test/support/workspace.hpp"

namespace hpcsample::test {
namespace {

using testing::HasSubstr;

/// A job of two ranks. `app` computes for a fixed CPU time, so that its runs are alike.
constexpr const char* kCluster = R"(
  PATH=$0/bin:/usr/bin:$PATH SCRATCH=$PWD
  export SLURM_JOB_ID=42
  srun() {
    SLURM_STEP_ID=0 SLURM_PROCID=1 "$@" &
    SLURM_STEP_ID=0 SLURM_PROCID=0 "$@"
    wait $!
  }
  printf '#!/bin/sh\nexec "%s" again\n' "$0/targets/known_times" >app
  chmod +x app
)";

class Recipes : public testing::Test {
 protected:
  /// Runs the `sh` blocks under the heading, and returns what they printed.
  std::string follow(const std::string& heading, const std::vector<std::string>& variables = {}) {
    const std::string page = read_file(HPCSAMPLE_SOURCE_DIR "/docs/recipes.md").value_or("");
    std::string script;
    bool in_section = false;
    bool in_block = false;
    for (const std::string_view line : split(page, '\n')) {
      if (line.starts_with("## ")) in_section = line.substr(3) == heading;
      if (line.starts_with("```")) {
        in_block = line == "```sh";
      } else if (in_section && in_block) {
        script.append(line).append("\n");
      }
    }
    EXPECT_THAT(script, HasSubstr("hpcsample"));
    const Result result = run({"bash", "-ec", kCluster + script, HPCSAMPLE_BUILD_DIR},
                              {.directory = folder_.path(), .environment = variables});
    EXPECT_EQ(result.exit_code, 0) << result.out << result.err;
    return result.out;
  }

  const TempDir folder_;
};

TEST_F(Recipes, ASlurmJob) {
  follow("Profile a Slurm job");
  const std::string summary = read_file(folder_ / "profiles/42.txt").value_or("");
  EXPECT_THAT(summary, HasSubstr("2 ranks"));
  EXPECT_THAT(summary, HasSubstr("image_work"));
  EXPECT_THAT(read_file(folder_ / "profiles/42.html").value_or(""), HasSubstr("image_work"));
}

TEST_F(Recipes, AHungJob) {
  if (!have_program("/usr/bin/python3")) GTEST_SKIP() << "the system has no Python";
  const Child job({"/usr/bin/python3", HPCSAMPLE_SOURCE_DIR "/test/targets/python/parked.py"});
  job.await_line("ready");
  const std::string text =
      follow("Find out where a job hangs", {"launcher=" + std::to_string(job.pid())});
  EXPECT_THAT(text, HasSubstr("waiting in read"));
  EXPECT_THAT(text, HasSubstr("[blocked in read]"));
}

TEST_F(Recipes, APythonJob) {
  if (!have_program("/usr/bin/python3")) GTEST_SKIP() << "the system has no Python";
  std::ofstream(folder_ / "job.py") << "import time\n"
                                       "while time.process_time() < 1: sum(range(100_000))\n";
  EXPECT_THAT(follow("Profile a Python job"), HasSubstr("sum(range(100_000))"));
}

TEST_F(Recipes, AGate) {
  EXPECT_THAT(follow("Fail a CI job when the program gets slower"), HasSubstr("20%"));
}

}  // namespace
}  // namespace hpcsample::test
