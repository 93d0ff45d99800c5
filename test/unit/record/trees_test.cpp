#include "test/unit/record/fixture.hpp"

namespace hpcsample::output {
namespace {

using namespace std::chrono_literals;

class Trees : public Recording {
 protected:
  PathValues record(const std::vector<CallPath>& paths) {
    const auto thread = begin_process()->begin_thread(kMainThread);
    for (const CallPath& path : paths) add(*thread, path);
    totals_ = measurement_->finish();
    return values();
  }

  /// Function N gets the Nth name.
  void name_functions(const std::string& path, const std::vector<std::string_view>& names) {
    std::vector<fnbounds::Function> functions;
    for (const std::string_view name : names) {
      const std::uint64_t start = functions.size() << 8;
      functions.push_back({LinkAddr{start}, LinkAddr{start + 0x100}, name});
    }
    measurement_->add_module({.id = ModuleId{1},
                              .path = path,
                              .functions = std::make_shared<fnbounds::FunctionTable>(functions)});
  }

  RunTotals totals_;
};

TEST_F(Trees, KeepWholePartialAndUnmappedPathsApart) {
  start();
  CallPath unmapped = path_of({1, 2});
  unmapped.frames[0].module = ModuleId::kNone;
  EXPECT_EQ(record({path_of({1, 2}), path_of({1, 3}), path_of({1, 2}), path_of({1}), unmapped,
                    path_of({1, 2}, WalkEnd::kNoRule), path_of({}, WalkEnd::kUnreadableStack)}),
            (PathValues{{"main;1;2", 2},
                        {"main;1;3", 1},
                        {"main;1", 1},
                        {"main;1;?", 1},
                        {"partial;1;2", 1},
                        {"partial;?", 1}}));
  EXPECT_EQ(totals_.samples, 7U);
  EXPECT_EQ(totals_.samples_by_end[raw(WalkEnd::kBase)], 5U);
  EXPECT_EQ(totals_.metric_totals, (std::vector<double>{7, 0}));
}

TEST_F(Trees, DirectRecursionKeepsItsOutermostAndInnermostFrames) {
  start();
  EXPECT_EQ(record({path_of({1, 2, 2, 2, 2, 3}), path_of({1, 2, 2, 2}), path_of({1, 2, 1, 2})}),
            (PathValues{{"main;1;2;2;3", 1}, {"main;1;2;2", 1}, {"main;1;2;1;2", 1}}));
}

TEST_F(Trees, RetainedRecursionMayBe200000Deep) {
  settings_.retain_recursion = true;
  start();
  add(*begin_process()->begin_thread(kMainThread), path_of(std::vector<std::uint64_t>(200'000, 1)));
  measurement_->finish();
  const Profile profile = read_profile(list_profiles(directory_).at(0));
  EXPECT_EQ(profile.nodes.size(), 200'002U);
  EXPECT_EQ(profile.values, (std::vector<NodeValue>{{200'001, 0, 1}}));
}

TEST_F(Trees, StartUpFramesGoButTheirSamplesStay) {
  start();
  name_functions("/bin/app", {"", "_start", "__libc_start_main", "__libc_start_call_main", "main",
                              "exit", "constructor", "clone3", "start_thread", "start"});
  EXPECT_EQ(record({path_of({1, 2, 3, 4}), path_of({0, 2, 3, 4, 7}), path_of({1, 2, 3, 5}),
                    path_of({1, 2, 6}), path_of({1, 2}), path_of({7, 8, 9, 4})}),
            (PathValues{{"main;4", 1},
                        {"main;4;7", 1},
                        {"main;5", 1},
                        {"main;6", 1},
                        {"main;2", 1},
                        {"main;9;4", 1}}));
}

TEST_F(Trees, AStrippedCLibrarysStartUpFramesAreKnownByTheirPlace) {
  start();
  name_functions("/lib/libc.so.6", {"", "", "", "", "__libc_start_main"});
  EXPECT_EQ(record({path_of({0, 1, 2, 3}), path_of({0, 4, 1, 3, 2})}),
            (PathValues{{"main;2;3", 1}, {"main;3;2", 1}}));
}

TEST_F(Trees, TheSummaryAddsUpTheCompilersPartsOfAFunction) {
  start();
  name_functions("/bin/app", {"main", "_Z5solvei", "_Z5solvei.cold", ""});
  record({path_of({0, 1}), path_of({0, 2}), path_of({0, 2}), path_of({3}), path_of({3}),
          path_of({0})});
  ASSERT_EQ(totals_.top_functions.size(), 3U);
  EXPECT_EQ(totals_.top_functions[0].name, "solve(int)");
  EXPECT_EQ(totals_.top_functions[0].value, 3);
  EXPECT_EQ(totals_.top_functions[1].name, "app+0x300");
}

TEST_F(Trees, AProfileCarriesWaitsCostsAndUnseenTime) {
  start();
  {
    const auto thread = begin_process(3)->begin_thread({.tid = 77, .core = 5});
    const MetricValue wall{1, 2.5};
    thread->add({.path = path_of({1}), .values = {&wall, 1}, .waiting_in = "futex"});
    const MetricValue unseen{0, 0.5};
    thread->add_unsampled({&unseen, 1});
    thread->add_cost(10ms, 2s, 400);
    thread->add_lost(2);
  }
  measurement_->finish();
  const Profile profile = read_profile(list_profiles(directory_).at(0));
  EXPECT_EQ(values(), (PathValues{{"thread", 0.5}}));
  EXPECT_EQ(profile.waits, (std::vector<NodeWait>{{2, "futex", 2.5}}));
  EXPECT_EQ(profile.rank, 3);
  EXPECT_EQ(profile.core, 5);
  EXPECT_EQ(profile.extras->tid, 77U);
  EXPECT_TRUE(profile.extras->complete);
  const std::string log = read_file(test::files_in(directory_, ".log").at(0)).value();
  // Held for 10 ms, beside 500 ms of CPU time.
  EXPECT_NE(log.find("achieved rate: 200.0 Hz, time held: 1.961%"), std::string::npos) << log;
  EXPECT_NE(log.find("\nSUMMARY: samples: 3 (recorded: 1, blocked: 2, errant: 0,"),
            std::string::npos)
      << log;
}

TEST_F(Trees, ATraceMarksGapsButNotWaitsOrALoweredRate) {
  settings_.trace = true;
  run_.metrics[0].requested_hertz = 100;
  start();
  {
    const auto thread = begin_process()->begin_thread(kMainThread);
    const auto origin = std::chrono::system_clock::now();
    const auto poll = [&](std::uint64_t function, std::chrono::milliseconds at, double seconds,
                          std::string_view call = {}) {
      const MetricValue value{0, seconds};
      thread->add({path_of({function}), {&value, 1}, origin + at, true, call});
    };
    poll(2, 20ms, 0.01);
    poll(1, 10ms, 0.01);  // Its walk was deferred.
    poll(3, 500ms, 0.01, "read");
    poll(4, 900ms, 0.01);
    poll(5, 1100ms, 0.2);
    const MetricValue goes_on{0, 0.9};
    thread->add({.path = path_of({5}), .values = {&goes_on, 1}, .counted = false});
    poll(6, 2000ms, 0.01);
    measurement_->finish();
  }
  EXPECT_EQ(trace_of(list_profiles(directory_).at(0)),
            (Names{"gap", "main;1", "main;2", "gap", "main;3", "main;4", "main;5", "main;6"}));
}

TEST_F(Trees, LaterThreadsTakeOverFinishedOnes) {
  settings_.trace = true;
  start();
  {
    const auto process = begin_process();
    const auto main = process->begin_thread(kMainThread);
    const auto lasting = process->begin_thread({});
    for (int count = 0; count < 10'000; ++count) add(*process->begin_thread({}), path_of({1}));
  }
  EXPECT_EQ(measurement_->finish().threads, 10'002U);
  const auto profiles = list_profiles(directory_);
  ASSERT_EQ(profiles.size(), 3U);
  EXPECT_EQ(values(), (PathValues{{"thread;1", 10'000}}));
  EXPECT_EQ(trace_of(profiles[2]).size(), 20'001U);
}

TEST_F(Trees, WithoutMergingEachThreadHasItsFile) {
  settings_.merge_threads = false;
  start();
  const auto process = begin_process(1);
  for (int count = 0; count < 3; ++count) add(*process->begin_thread({}), path_of({1}));
  await_checkpoint({{"thread;1", 3}});
  measurement_->finish();
  EXPECT_EQ(file_names(), (Names{"app-000001-000-4242-0.log", "app-000001-001-4242-0.hpcrun",
                                 "app-000001-002-4242-0.hpcrun", "app-000001-003-4242-0.hpcrun"}));
  EXPECT_EQ(values(), (PathValues{{"thread;1", 3}}));
  EXPECT_EQ(read_profile(list_profiles(directory_).at(2)).rank, 1);
}

}  // namespace
}  // namespace hpcsample::output
