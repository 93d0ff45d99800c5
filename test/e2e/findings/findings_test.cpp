#include <map>
#include <nlohmann/json.hpp>

#include "test/e2e/findings/measured.hpp"

namespace hpcsample::test {
namespace {

/// The function of each kind of finding. Other jobs may really take the CPUs, so a finding of that
/// is left out unless `with_cpus`.
std::multimap<std::string, std::string> found_in(const Measured& run, bool with_cpus = false) {
  std::multimap<std::string, std::string> found;
  const nlohmann::json report = nlohmann::json::parse(run.report({"--format", "json"}));
  for (const nlohmann::json& finding : report.at("findings")) {
    if (finding.at("kind") == "oversubscription" && !with_cpus) continue;
    found.emplace(finding.at("kind"),
                  finding.at("function").is_null() ? "" : finding.at("function"));
  }
  return found;
}

auto names(const std::string& kind, const std::string& function) {
  return testing::Pair(kind, testing::StartsWith(function));
}

TEST(Noise, AThreadThatOnlyWaitsDoesNotMakeSamplesLookHeavy) {
  const Measured run;
  run.measure({target_path("planted"), "lock_contention"});
  // Its main thread waits for 0.4 s in one piece, which is a fifth of all wall time.
  const nlohmann::json report = nlohmann::json::parse(run.report({"--format", "json"}));
  EXPECT_LT(report.at("metrics").at(1).at("quantum"), 0.04);
}

class Planted : public testing::TestWithParam<std::pair<std::string, std::string>> {};

TEST_P(Planted, TheFaultIsNamedAndItsCleanTwinHasNoFinding) {
  const auto& [kind, function] = GetParam();
  const Measured faulty;
  faulty.measure({target_path("planted"), kind});
  const bool syncs_nothing =
      kind == "sync_io" && run({"stat", "-fc%T", faulty.folder.path()}).out == "tmpfs\n";
  if (syncs_nothing) GTEST_SKIP() << "fsync costs nothing in memory";
  EXPECT_THAT(found_in(faulty, kind == "oversubscription"),
              testing::ElementsAre(names(kind, function)))
      << faulty.report();
  const Measured clean;
  clean.measure({target_path("planted"), kind, "clean"});
  EXPECT_THAT(found_in(clean), testing::IsEmpty()) << clean.report();
  EXPECT_THAT(clean.report({"--width", "1000"}), testing::Not(testing::HasSubstr("may use only")));
}

INSTANTIATE_TEST_SUITE_P(Faults, Planted,
                         testing::Values(std::pair("scalar_loop", "sweep_columns"),
                                         std::pair("serial_section", "between_regions"),
                                         std::pair("imbalance", ""), std::pair("small_io", "put"),
                                         std::pair("sync_io", "make_durable"),
                                         std::pair("memory_growth", "remember"),
                                         std::pair("lock_contention", "update_shared"),
                                         std::pair("oversubscription", "")),
                         [](const auto& each) { return each.param.first; });

TEST(Findings, AShortRunsGrowthIsNotProjectedToAnHour) {
  const Measured run;
  run.measure({target_path("planted"), "memory_growth"});
  const std::string summary = run.report({"--width", "1000"});
  EXPECT_THAT(summary, testing::HasSubstr("The run is too short to tell"));
  EXPECT_THAT(summary, testing::Not(testing::HasSubstr("an hour")));
}

TEST(Findings, TooFewSamplesGiveNone) {
  const Measured run;
  run.measure({"-e", "CPUTIME@f20", target_path("planted"), "scalar_loop"});
  EXPECT_THAT(found_in(run), testing::IsEmpty()) << run.report();
}

TEST(Findings, TheSummaryOpensWithThemAndTheirCommandsWork) {
  const Measured measured;
  measured.measure({target_path("planted"), "serial_section"});
  const std::string summary = measured.report({"--width", "1000"});
  EXPECT_LT(summary.find("OpenMP threads idle"), summary.find("Wall time")) << summary;
  const nlohmann::json report = nlohmann::json::parse(measured.report({"--format", "json"}));
  ASSERT_FALSE(report.at("findings").empty());
  for (const nlohmann::json& finding : report.at("findings")) {
    EXPECT_THAT(summary, testing::HasSubstr(finding.at("command")));
    EXPECT_NE(measured.report(finding.at("options")), "");
  }
}

class Heat : public testing::Test, protected Measured {
 protected:
  void SetUp() override {
    if (!have_program("mpicxx.openmpi")) GTEST_SKIP() << "Open MPI is not installed";
  }
  void measure_two_ranks(const std::string& program) const {
    measure({target_path(program)},
            {HPCSAMPLE_SOURCE_DIR "/test/bench/workloads/mpi-local", "mpiexec.openmpi", "-n", "2"});
  }
};

TEST_F(Heat, AllFiveFaultsAreNamed) {
  measure_two_ranks("heat");
  EXPECT_THAT(
      found_in(*this),
      testing::UnorderedElementsAre(
          names("scalar_loop", "sweep"), names("serial_section", "source_term"),
          names("imbalance", ""), names("memory_growth", "remember"),
          testing::AnyOf(names("small_io", "write_probes"), names("sync_io", "write_probes"))))
      << report();
}

TEST_F(Heat, NoneIsLeftWhenAllAreFixed) {
  measure_two_ranks("heat_fixed");
  EXPECT_THAT(found_in(*this), testing::IsEmpty()) << report();
}

}  // namespace
}  // namespace hpcsample::test
