// Writes runs with known answers, and their pages. test/web investigates them in two browsers.

#include <filesystem>
#include <fstream>
#include <random>

#include "output/format/losses.hpp"
#include "test/e2e/report/runs.hpp"

namespace hpcsample::test {
namespace {

/// Operators, a lambda and a long name, in a thread that had a CPU for half of its time. A
/// program that it started was not profiled.
void write_cpp_run(const TempDir& temp) {
  const std::string long_name =
      "void grid::apply<" + std::string(240, 'T') + ">(grid::Mesh const&, double)";
  const Call lambda("advect(Field&)::{lambda(int)#1}::operator()(int) const");
  SyntheticRun(temp / "cpp")
      .add({}, {{{"main", "Vec::operator*(double) const"}, 0.5, 1},
                {{"main", "Vec::operator+(Vec const&) const"}, 4, 8},
                {{"main", "advect(Field&)", lambda}, 3, 6},
                {{"main", {long_name, "app"}}, 1.5, 3},
                {{"main", "setup", "norm"}, 0.25, 0.5},
                {{"main", "check", "norm"}, 0.5, 1},
                {{"main", {std::string(60, 'a'), "app"}}, 0.25, 0.5}});
  std::filesystem::create_directories(temp / "cpp/hpcsample");
  std::ofstream(temp / "cpp/hpcsample/node1.losses")
      << output::encode_losses(std::array{output::Loss{"untraced", 1, {"helper"}}});
}

/// 300 random paths, all but one of which end in hot_leaf.
void write_run_of_many_paths(const TempDir& temp) {
  std::mt19937 random(1);
  std::vector<Stretch> stretches = {{{"main", "report"}, 1}};
  for (int path = 0; path < 300; ++path) {
    std::vector<Call> calls = {"main"};
    for (int depth = 0; depth < 12; ++depth) calls.emplace_back(random() % 2 == 0 ? "fa" : "fb");
    if (path % 3 == 0) calls.emplace_back("detour");
    calls.emplace_back("hot_leaf");
    stretches.push_back({calls, 0.03});
  }
  SyntheticRun(temp / "paths").add({}, stretches);
}

void write_runs_to_compare(const TempDir& temp) {
  SyntheticRun(temp / "before")
      .add({}, {{{"main", "solve", "dot"}, 4}, {{"main", "pack"}, 2}, {{"main", "io"}, 1}});
  SyntheticRun(temp / "after")
      .add({}, {{{"main", "solve", "dot"}, 9}, {{"main", "check"}, 1}, {{"main", "io"}, 1.01}});
}

/// More values than a page holds. Rank 77 has most work.
void write_wide_run(const TempDir& temp) {
  constexpr int kRanks = 100;
  constexpr std::uint32_t kFunctions = 3000;
  SyntheticRun run(temp / "wide");
  output::Profile model = run.empty_profile({});
  const std::uint32_t top = model.nodes.size();
  model.nodes.push_back(run.frame("main"));
  for (std::uint32_t function = 1; function <= kFunctions; ++function) {
    model.nodes.push_back(run.frame({"stage" + std::to_string(function), "app"}));
    model.nodes.back().parent = top;
  }
  for (int rank = 0; rank < kRanks; ++rank) {
    output::Profile profile = run.empty_profile({.rank = rank});
    profile.nodes = model.nodes;
    for (std::uint32_t function = 1; function <= kFunctions; ++function) {
      const double seconds = rank == 77 && function == 5 ? 6.001 : 0.001;
      profile.values.insert(profile.values.end(),
                            {{top + function, 0, seconds}, {top + function, 1, seconds}});
    }
    run.write(profile);
  }
}

void write_pages(const TempDir& temp) {
  write_job(temp);
  write_hostile_run(temp);
  write_deep_run(temp);
  write_cpp_run(temp);
  write_run_of_many_paths(temp);
  write_runs_to_compare(temp);
  write_wide_run(temp);
  const Result measured =
      run({hpcsample_path(), "-t", "-o", temp / "stages", target_path("stages")});
  EXPECT_EQ(measured.exit_code, 0) << measured.err;
  const Result team = run({hpcsample_path(), "-o", temp / "team", target_path("uneven_region")},
                          {.environment = {"OMP_WAIT_POLICY=passive"}});
  EXPECT_EQ(team.exit_code, 0) << team.err;
  for (const std::string fault : {"scalar_loop", "small_io"}) {
    const Result planted =
        run({hpcsample_path(), "-o", temp / fault, target_path("planted"), fault},
            {.directory = temp.path()});
    EXPECT_EQ(planted.exit_code, 0) << planted.err;
  }
  for (const std::string name :
       {"stages", "team", "scalar_loop", "small_io", "job", "hostile", "deep", "cpp", "wide"}) {
    report({temp / name, "-o", temp / (name + ".html")});
  }
  report({temp / "paths", "--min-percent", "5", "-o", temp / "paths.html"});
  const Result compared =
      run({hpcsample_path(), "diff", temp / "before", temp / "after", "-o", temp / "diff.html"});
  EXPECT_EQ(compared.exit_code, 0) << compared.err;
}

TEST(Page, PatternsAndNames) {
  if (!have_web_checks()) GTEST_SKIP();
  const Result result = run({"node", kWebChecks + "text.test.js"});
  EXPECT_EQ(result.exit_code, 0) << result.out << result.err;
  EXPECT_THAT(result.out, ContainsRegex("pass [1-9]"));
}

TEST(Page, InvestigationsEndAtTheTerminalsFigures) {
  if (!have_program("chromium") || !have_program("firefox-esr") || !have_web_checks()) GTEST_SKIP();
  const TempDir temp;
  write_pages(temp);
  Child checks({"node", kWebChecks + "page.test.js"},
               {.environment = {"PAGES=" + temp.path(), "HPCSAMPLE=" + hpcsample_path()}});
  // On a busy machine all of them together may take longer than one wait allows.
  const auto has_ended = [&] {
    return checks.out().find("\n# pass ") != std::string::npos || !checks.err().empty();
  };
  while (!has_ended()) {
    const std::size_t printed = checks.out().size();
    await("the next investigation", [&] { return checks.out().size() > printed || has_ended(); });
  }
  const Result result = checks.wait();
  EXPECT_EQ(result.exit_code, 0) << result.out << result.err;
  EXPECT_THAT(result.out, ContainsRegex("pass [1-9]"));
}

}  // namespace
}  // namespace hpcsample::test
