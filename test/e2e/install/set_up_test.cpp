#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <regex>

#include "fnbounds/base/file.hpp"
#include "fnbounds/base/text.hpp"
#include "test/e2e/install/expectations.hpp"
#include "test/support/child.hpp"
#include "test/support/workspace.hpp"

namespace hpcsample::test {
namespace {

namespace fs = std::filesystem;

std::string source_text(const std::string& path) {
  return read_file(HPCSAMPLE_SOURCE_DIR "/" + path).value();
}

/// A machine with no package manager, no compiler and no CMake.
class BareMachine : public ::testing::Test {
 protected:
  BareMachine() {
    fs::create_directory(folder_ / "bin");
    for (const char* tool : {"awk", "bash", "cat", "dirname", "grep", "nproc", "readlink", "mkdir",
                             "tail", "realpath", "rm", "sed", "uname"}) {
      fs::create_symlink(find_program(tool).value(), folder_ / "bin/" + tool);
    }
  }

  void add_program(const std::string& name, const std::string& script) const {
    std::ofstream(folder_ / "bin/" + name) << "#!/bin/sh\n" << script << "\n";
    fs::permissions(folder_ / "bin/" + name, fs::perms::owner_all);
  }

  [[nodiscard]] Result run_alone(const std::string& script) const {
    return run({"env", "-i", "PATH=" + folder_ / "bin", "HPCSAMPLE_BUILD_DIR=" + folder_ / "build",
                script});
  }

  const TempDir folder_;
};

TEST_F(BareMachine, OneMessageSaysWhatToInstallOrLoad) {
  for (const std::string script : {"quickstart", "test/run"}) {
    const Result result = run_alone(HPCSAMPLE_SOURCE_DIR "/" + script);
    EXPECT_EQ(result.exit_code, 1);
    EXPECT_EQ(result.out, "");
    EXPECT_TRUE(result.err.starts_with("\nSet-up failed: ")) << result.err;
    for (const char* part : {"CMake 3.20", "GCC 12", "modules", "spack", "micromamba"}) {
      expect_contains(result.err, part);
    }
  }
}

TEST_F(BareMachine, ADownloadThatFailsIsNamedAsTheCause) {
  add_program("mamba", "echo \"no network for $*\" >&2; exit 1");
  const Result result = run_alone(HPCSAMPLE_SOURCE_DIR "/test/run");
  EXPECT_EQ(result.exit_code, 1);
  for (const char* part :
       {"no network for create", "gxx_impl_linux", "gtest", "--override-channels",
        "Set-up failed: the packages could not be fetched"}) {
    expect_contains(result.err, part);
  }
}

TEST_F(BareMachine, AnNpmThatInstallsNothingIsNotBelieved) {
  if (!have_program("flock") || !have_program("cmp")) GTEST_SKIP();
  for (const char* tool : {"cmp", "flock"}) {
    fs::create_symlink(find_program(tool).value(), folder_ / "bin/" + tool);
  }
  add_program("npm", "test \"$1\" = ci");
  for (const std::string file : {"install", "package.json", "package-lock.json"}) {
    fs::copy(HPCSAMPLE_SOURCE_DIR "/test/web/" + file, folder_.path());
  }
  const Result result = run_alone(folder_ / "install");
  EXPECT_EQ(result.exit_code, 1);
  expect_contains(result.err, "Set-up failed: npm");
}

TEST(Recipes, SpackIsAskedForEveryLibraryThatTheBuildLooksFor) {
  const std::string recipe =
      source_text(".packaging/spack/spack_repo/hpcsample/packages/hpcsample/package.py");
  std::string wanted = source_text(".cmake/Dependencies.cmake");
  for (const auto& arch : fs::directory_iterator(HPCSAMPLE_SOURCE_DIR "/fnbounds/arch")) {
    wanted += read_file(arch.path() / "dependencies.cmake").value_or("");
  }
  const std::regex package("SPACK ([a-z0-9-]+)");
  int count = 0;
  for (std::sregex_iterator at(wanted.begin(), wanted.end(), package), end; at != end; ++at) {
    expect_contains(recipe, "depends_on(\"" + at->str(1));
    ++count;
  }
  EXPECT_GT(count, 10);
}

TEST(Recipes, TheCondaRecipeHasWhatQuickstartFetches) {
  const std::string recipe = source_text(".packaging/conda/recipe.yaml");
  const std::string fetched = source_text(".ci/packages/conda/build.txt");
  for (const std::string_view line : split(fetched, '\n')) {
    expect_contains(recipe, "    - " + std::string(line.substr(0, line.find_first_of("<=>"))));
  }
}

}  // namespace
}  // namespace hpcsample::test
