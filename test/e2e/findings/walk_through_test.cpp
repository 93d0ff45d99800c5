// Runs the commands of docs/walk-through.md, and looks for the findings that the page shows.

#include <filesystem>
#include <regex>

#include "fnbounds/base/text.hpp"
#include "test/e2e/findings/measured.hpp"

namespace hpcsample::test {
namespace {

/// A block of commands, and the output that the page prints before the next one.
struct Step {
  std::string commands;
  std::string shown;
};

std::vector<Step> steps_of(const std::string& page) {
  std::vector<Step> steps;
  std::string* block = nullptr;
  for (const std::string_view line : split(page, '\n')) {
    if (line == "```sh") {
      block = &steps.emplace_back().commands;
    } else if (line == "```") {
      block = block == nullptr && !steps.empty() ? &steps.back().shown : nullptr;
    } else if (block != nullptr) {
      block->append(line) += '\n';
    }
  }
  return steps;
}

/// The places that a report names, such as heat.cpp:61. Which of the two lines of I/O costs more
/// depends on the disk.
std::vector<std::string> places_in(const std::string& report) {
  const std::regex place("heat\\.cpp:(?!88|89)[0-9]+ |write_probes");
  return {std::sregex_token_iterator(report.begin(), report.end(), place), {}};
}

TEST(WalkThrough, ItsCommandsRunAsWrittenAndFindWhatItShows) {
  if (!have_program("mpicxx") || !have_program("mpiexec")) GTEST_SKIP() << "MPI is not installed";
  const TempDir checkout;
  std::filesystem::create_directory_symlink(HPCSAMPLE_SOURCE_DIR "/test", checkout / "test");
  const std::string bin = std::filesystem::path(hpcsample_path()).parent_path();
  const std::vector<Step> steps =
      steps_of(read_file(HPCSAMPLE_SOURCE_DIR "/docs/walk-through.md").value());
  ASSERT_GE(steps.size(), 5U);
  const std::string mpi_local = HPCSAMPLE_SOURCE_DIR "/test/bench/workloads/mpi-local";
  for (const Step& step : steps) {
    const Result result = run({mpi_local, "sh", "-ec", "PATH=$0:$PATH\n" + step.commands, bin},
                              {.directory = checkout.path(), .environment = {"COLUMNS=120"}});
    ASSERT_EQ(result.exit_code, 0) << step.commands << result.err;
    for (const std::string& place : places_in(step.shown)) {
      EXPECT_THAT(result.out, testing::HasSubstr(place)) << step.commands;
    }
  }
  std::filesystem::remove_all(checkout / "build/heat");
  std::filesystem::remove(checkout / "build");
  std::filesystem::remove(checkout / "test");
  EXPECT_TRUE(std::filesystem::is_empty(checkout.path())) << "it wrote outside its folder";
}

}  // namespace
}  // namespace hpcsample::test
