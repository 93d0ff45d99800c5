// Measurements with exactly known values, whose stacks have the shapes that libgomp's have.

#include <cmath>
#include <map>
#include <random>

#include "test/e2e/openmp/reports.hpp"
#include "test/support/synthetic/synthetic_run.hpp"

namespace hpcsample::test {
namespace {

using Path = std::vector<Call>;
using test::operator+;

constexpr const char* kRegion = "sweep [OpenMP region 0]";
constexpr double kSecond = 1e6;

Call runtime(const char* name) { return {name, "libgomp.so.1"}; }
Call mpi(const char* name) { return {name, "libmpi.so.40"}; }

Path operator+(Path path, const Path& more) {
  path.insert(path.end(), more.begin(), more.end());
  return path;
}

Path opened_by(const std::string& caller) {
  return {"main", {caller, "app"}, {"sweep", "app", 7}, runtime("GOMP_parallel"), kRegion};
}
Path joined_by(const char* caller) {
  return {"main", caller, {"sweep", "app", 7}, runtime("join")};
}
Path pool() { return {{"start_thread", "libc.so.6"}, runtime("pool")}; }
Path in_region() { return pool() + Path{kRegion}; }
Stretch idle(double seconds) { return {pool() + Path{runtime("wait")}, 0, seconds, "futex"}; }

class Teams : public testing::Test {
 protected:
  /// The first thread is the primary.
  void write(const std::vector<std::vector<Stretch>>& threads, bool traced = false) {
    SyntheticRun measured(directory_);
    for (std::uint32_t thread = 0; thread < threads.size(); ++thread) {
      measured.add({.thread = thread, .traced = traced}, threads[thread]);
    }
  }
  [[nodiscard]] Folded workers(const Command& options = {}) const {
    return Folded::of(directory_, options + Command{"--thread", "1-9"});
  }

  TempDir temp_;
  std::string directory_ = temp_ / "m";
};

TEST_F(Teams, WorkersStandUnderTheCallerUnlessRawPathsAreAskedFor) {
  write({{{opened_by("solve"), 2}, {{"main", "output"}, 1}}, {{in_region(), 2}, idle(1)}});
  const Folded all = Folded::of(directory_, {"-m", "REALTIME"});
  EXPECT_EQ(all.under(std::string("main;solve;sweep;GOMP_parallel;") + kRegion), 4 * kSecond);
  EXPECT_EQ(all.under("<OpenMP idle>;pool;wait"), kSecond) << all.text();
  EXPECT_EQ(all.total(), 6 * kSecond);
  EXPECT_EQ(Folded::of(directory_, {"--focus", "solve"}).total(), 4 * kSecond);
  EXPECT_EQ(workers({"--focus", "solve"}).total(), 2 * kSecond);
  EXPECT_THAT(report_text(directory_), Not(HasSubstr("estimate")));

  const Folded raw = Folded::of(directory_, {"--raw-paths"});
  EXPECT_EQ(raw.under(std::string("start_thread;pool;") + kRegion), 2 * kSecond);
  EXPECT_EQ(raw.under("solve"), 2 * kSecond);
  EXPECT_EQ(parallel_use(directory_, {"--raw-paths"}), parallel_use(directory_));
}

TEST_F(Teams, TwoCallersShareARegionByHowLongEachKeptItOpen) {
  write({{{opened_by("fine"), 1}, {joined_by("fine"), 0, 2}, {opened_by("coarse"), 1}},
         {{in_region(), 4}}});
  EXPECT_EQ(workers().under("fine"), 3 * kSecond);
  EXPECT_EQ(workers().under("coarse"), kSecond);
  EXPECT_THAT(report_text(directory_), HasSubstr("among the callers is an estimate"));
  EXPECT_THAT(report_text(directory_, {"--view", "top-down"}), HasSubstr("[callers estimated]"));
  EXPECT_EQ(parallel_use(directory_)["estimated_callers"], nlohmann::json{kRegion});
}

TEST_F(Teams, TheRuntimesOverheadIsNotTakenForAWorkersWork) {
  write({{{opened_by("fine"), 1}, {joined_by("fine"), 2}, {opened_by("coarse"), 1}},
         {{in_region(), 2}, idle(2)}});
  EXPECT_NEAR(workers().under("fine"), kSecond, 0.02 * kSecond);
}

TEST_F(Teams, ALibrarysRegionKeepsEachCallbackUnderItsOwnCaller) {
  const Path add = {"add", "exp"};
  const Path scale = {"scale", "exp"};
  write({{{opened_by("forward") + add, 1}, {opened_by("backward") + scale, 1}},
         {{in_region() + add, 1}, {in_region() + scale, 0.25}}});
  EXPECT_EQ(workers({"--focus", "forward"}).under("add;exp"), kSecond);
  EXPECT_EQ(workers().under("backward"), 0.25 * kSecond);
}

TEST_F(Teams, ATraceTellsWhoseRegionAWorkerWasIn) {
  // The primary's times alone would give 60 to 40.
  write({{{opened_by("fine"), 3}, {opened_by("coarse"), 2}},
         {{in_region(), 3}, {in_region(), 1}, idle(1)}},
        true);
  EXPECT_EQ(workers().under("fine"), 3 * kSecond);
  EXPECT_EQ(workers().under("coarse"), kSecond);
  const std::string timeline = report_text(directory_, {"--thread", "1", "-f", "chrome-trace"});
  EXPECT_THAT(timeline, ContainsRegex("\"fine\"(.|\n)*\"coarse\"(.|\n)*OpenMP idle"));
}

TEST_F(Teams, APrimaryThatOnlyWaitedIsStillTheCaller) {
  write({{{joined_by("solve"), 0, 2}}, {{in_region(), 2}}, {idle(2)}});
  EXPECT_EQ(workers().under(std::string("solve;sweep;<OpenMP runtime>;") + kRegion), 2 * kSecond);
  const nlohmann::json use = parallel_use(directory_);
  EXPECT_EQ(use["efficiency"]["threads"], 3);
  EXPECT_THAT(report_text(directory_, {"--view", "imbalance"}), HasSubstr("over 3 threads"));
  EXPECT_NEAR(use["idle"]["regions"][0]["idle"], 4, 1e-6);
}

TEST_F(Teams, WorkThatNoPrimaryOpenedGetsNoCaller) {
  write({{{opened_by("solve"), 2}}, {{in_region(), 1}, {pool() + Path{"task"}, 1}}});
  EXPECT_EQ(workers().under("<OpenMP, caller unknown>;task"), kSecond) << workers().text();
}

TEST_F(Teams, ANestedTeamStandsUnderTheOuterRegion) {
  const Path inner = {runtime("GOMP_parallel"), "inner"};
  write({{{opened_by("solve"), 1}}, {{in_region() + inner, 1}}, {{pool() + Path{"inner"}, 1}}});
  EXPECT_EQ(Folded::of(directory_, {"--focus", "solve"}).under("GOMP_parallel;inner"), 2 * kSecond);
}

TEST_F(Teams, IdleTimeIsChargedToSerialCodeAndUnevenRegionsButNotToLocks) {
  const Stretch locked = {in_region() + Path{runtime("omp_set_lock")}, 0.5};
  write({{{{"main", "read_mesh"}, 1}, {opened_by("solve"), 4}, {{"main", "output", "format"}, 3}},
         {{in_region(), 3.5}, locked, idle(3)},
         {{in_region(), 2}, idle(5)}});
  const Folded charged = Folded::of(directory_, {"-m", "omp_idle"});
  EXPECT_EQ(charged.under("main;output;format"), 6 * kSecond);
  EXPECT_EQ(charged.under("main;read_mesh"), 2 * kSecond);
  EXPECT_EQ(charged.under(kRegion), 2 * kSecond);
  EXPECT_EQ(charged.total(), 10 * kSecond);

  const nlohmann::json use = parallel_use(directory_);
  EXPECT_EQ(use["idle"]["serial"], nlohmann::json::parse(R"([
      {"name": "output", "idle": 6, "gain": 2, "before_team": 0},
      {"name": "read_mesh", "idle": 2, "gain": 0.666666667, "before_team": 2}])"));
  const nlohmann::json efficiency = use["efficiency"]["openmp"];
  EXPECT_NEAR(efficiency["parallel"], (8 + 3.5 + 2) / 3 / 8, 1e-6);
  EXPECT_NEAR(efficiency["communication"], 1, 1e-6);
  EXPECT_THAT(report_text(directory_), ContainsRegex("25.0% +6.00 s +output \\[serial\\]"));
}

TEST_F(Teams, ThePoolOfALibraryThatHardlyUsedItStaysOut) {
  const Path once = {"main", {"dgemm", "libblas.so.3"}, runtime("GOMP_parallel")};
  write({{{once, 0.01}, {{"main"}, 10}}, {idle(10)}});
  EXPECT_THAT(report_text(directory_), HasSubstr("Left out: 1 idle helper thread"));
  const Result refused = run({hpcsample_path(), "report", directory_, "-m", "OMP_IDLE"});
  EXPECT_EQ(refused.exit_code, 125);
  EXPECT_THAT(refused.err, HasSubstr("several OpenMP threads"));
}

TEST_F(Teams, HybridEfficienciesAreProductsAndLeaveOutMpiSetup) {
  {
    SyntheticRun measured(directory_);
    const Stretch init = {{"main", mpi("PMPI_Init_thread")}, 5};
    const Path barrier = {"main", mpi("PMPI_Barrier")};
    measured.add({.rank = 0}, {init, {opened_by("solve"), 4}, {barrier, 6}});
    measured.add({.rank = 0, .thread = 1}, {{in_region(), 2}, idle(8)});
    measured.add({.rank = 1},
                 {init, {opened_by("solve"), 6}, {joined_by("solve"), 2}, {barrier, 2}});
    measured.add({.rank = 1, .thread = 1}, {{in_region(), 4}, idle(6)});
  }
  const nlohmann::json use = parallel_use(directory_);
  const auto expect = [&](const char* model, double load_balance, double communication) {
    const nlohmann::json& found = use.at("efficiency").at(model);
    EXPECT_NEAR(found["load_balance"], load_balance, 1e-6) << model;
    EXPECT_NEAR(found["communication"], communication, 1e-6) << model;
    EXPECT_NEAR(found["parallel"], load_balance * communication, 1e-6) << model;
  };
  expect("mpi", 6.0 / 8, 8.0 / 10);
  expect("total", 4.0 / 6, 6.0 / 10);
  expect("openmp", 8.0 / 9, 6.0 / 8);
  EXPECT_NEAR(use["idle"]["during_mpi"], 8, 1e-6);
  EXPECT_THAT(report_text(directory_), ContainsRegex("40.0% +66.7% +60.0% +MPI and OpenMP"));
  EXPECT_FALSE(parallel_use(directory_, {"--thread", "0"}).contains("efficiency"));
}

TEST_F(Teams, GraftingKeepsEveryFunctionsOwnTime) {
  std::mt19937 random(7);
  const std::vector<Call> calls = {"a", "b", "c", runtime("GOMP_barrier"), {"sin", "libm.so.6"}};
  const auto below = [&](Path path) {
    for (int depth = random() % 5; depth > 0; --depth)
      path.push_back(calls[random() % calls.size()]);
    return Stretch{std::move(path), 1.0 + random() % 5, 6, "", random() % 20 == 0};
  };
  std::vector<std::vector<Stretch>> threads(4);
  for (int count = 0; count < 300; ++count) {
    threads[0].push_back(below(opened_by("caller" + std::to_string(random() % 60))));
    threads[1 + count % 3].push_back(below(count % 7 == 0 ? pool() : in_region()));
  }
  write(threads, true);
  const auto own_times = [&](const Command& options) {
    const auto document =
        nlohmann::json::parse(report_text(directory_, options + Command{"-f", "json"}));
    std::map<std::string, long> times;
    for (const auto& function : document["functions"]) {
      const long milliseconds = std::lround(1000 * function["self"][0].get<double>());
      if (milliseconds > 0) times[function["name"]] = milliseconds;
    }
    return times;
  };
  EXPECT_EQ(own_times({}), own_times({"--raw-paths"}));
}

}  // namespace
}  // namespace hpcsample::test
