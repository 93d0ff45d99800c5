#include <sys/resource.h>

#include <atomic>
#include <csignal>
#include <set>
#include <thread>

#include "output/record/checkpoint_schedule.hpp"
#include "test/unit/record/fixture.hpp"

namespace hpcsample::output {
namespace {

/// Stands in for a full disk: no file of this process may grow past `bytes`.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) {
    ::getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit{bytes, before_.rlim_max};
    ::setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~FileSizeLimit() {
    ::setrlimit(RLIMIT_FSIZE, &before_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  sighandler_t handler_ = std::signal(SIGXFSZ, SIG_IGN);
  rlimit before_{};
};

class Checkpoints : public Recording, public testing::WithParamInterface<FileVersion> {
 protected:
  Checkpoints() {
    settings_.version = GetParam();
    settings_.trace = true;
  }

  [[nodiscard]] std::size_t traced_samples(std::size_t file) const {
    const Names trace = trace_of(list_profiles(directory_).at(file));
    return trace.size() - std::count(trace.begin(), trace.end(), "gap");
  }
};
INSTANTIATE_TEST_SUITE_P(, Checkpoints, testing::Values(FileVersion::k2, FileVersion::k4));

TEST(CheckpointsSchedule, KeepsHalfOfARunAndAllButFiveMinutesInFewWrites) {
  for (const double spread : {0.0, 1.0}) {
    int writes = 0;
    for (std::chrono::duration<double> last{}; last < std::chrono::hours(1); ++writes) {
      const auto next = last + checkpoint_interval(last, spread);
      EXPECT_TRUE(next.count() < 2 || last / next > 0.55);
      EXPECT_LT((next - last).count(), 280);
      last = next;
    }
    EXPECT_LT(writes, 35);
  }
}

TEST_P(Checkpoints, ComeUnasked) {
  start();
  const auto thread = begin_process()->begin_thread(kMainThread);
  for (const double count : {1, 2}) {
    add(*thread, path_of({1}));
    test::await("a checkpoint", [&] { return values() == PathValues{{"main;1", count}}; });
  }
  EXPECT_FALSE(read_profile(list_profiles(directory_).at(0)).extras->complete);
  measurement_->finish();
  EXPECT_TRUE(read_profile(list_profiles(directory_).at(0)).extras->complete);
}

TEST_P(Checkpoints, AtTheMemoryLimitTotalsAndTracesStayTheSame) {
  settings_.memory_limit = 1000;
  start();
  const auto thread = begin_process()->begin_thread(kMainThread);
  PathValues expected;
  for (std::uint64_t round = 1; round <= 3; ++round) {
    for (std::uint64_t function = 0; function < 100; ++function) {
      add(*thread, path_of({100, function}));
      ++expected["main;100;" + std::to_string(function)];
    }
    await_checkpoint(expected);
  }
  add(*thread, path_of({1}));
  ++expected["main;1"];
  await_checkpoint(expected);
  measurement_->finish();
  EXPECT_EQ(values(), expected);
  EXPECT_EQ(traced_samples(0), 301U);
  EXPECT_GT(read_profile(list_profiles(directory_).at(0)).nodes.size(), 150U) << "never flushed";
  if (GetParam() == FileVersion::k2) {
    std::set<std::uint32_t> traced_ids;
    for (const ProfileNode& node : read_profile(list_profiles(directory_).at(0)).nodes) {
      if (node.id % 2 == 1) traced_ids.insert(node.id);
    }
    EXPECT_EQ(traced_ids.size(), expected.size()) << "a context has one id in all epochs";
  }
}

TEST_P(Checkpoints, AreAlwaysReadableWhileThreadsAddAndTreesAreFlushed) {
  constexpr int kSamples = 5000;
  settings_.memory_limit = 20'000;
  start();
  const auto process = begin_process();
  std::atomic<int> running = 3;
  std::vector<std::jthread> threads;
  for (int count = running; count > 0; --count) {
    threads.emplace_back([&, recorder = process->begin_thread({})]() mutable {
      for (std::uint64_t sample = 0; sample < kSamples; ++sample) {
        add(*recorder, path_of({sample % 7, sample % 101}));
        if (sample % 500 == 0) measurement_->request_checkpoint();
      }
      --running;
    });
  }
  const auto total = [&] {
    double sum = 0;
    for (const auto& entry : values()) sum += entry.second;
    return sum;
  };
  while (running > 0) EXPECT_LE(total(), 3 * kSamples);
  threads.clear();
  measurement_->finish();
  EXPECT_EQ(total(), 3 * kSamples);
  for (const std::size_t file : {0, 1, 2}) EXPECT_EQ(traced_samples(file), std::size_t{kSamples});
}

TEST_P(Checkpoints, AFullDiskKeepsTheLastGoodOneAndCatchesUpLater) {
  start();
  const auto thread = begin_process()->begin_thread(kMainThread);
  add(*thread, path_of({1}));
  await_checkpoint({{"main;1", 1}});
  test::await("the trace", [&] { return !test::files_in(directory_, ".hpctrace").empty(); });
  {
    const FileSizeLimit limit(100);
    add(*thread, path_of({2}));
    measurement_->request_checkpoint();
    test::await("the message", [&] { return !messages().empty(); });
    EXPECT_EQ(values(), (PathValues{{"main;1", 1}}));
    EXPECT_EQ(traced_samples(0), 1U);
  }
  EXPECT_FALSE(measurement_->finish().write_failed);
  EXPECT_EQ(values(), (PathValues{{"main;1", 1}, {"main;2", 1}}));
  EXPECT_EQ(traced_samples(0), 2U);
  EXPECT_EQ(messages(), Names{"cannot write to " + directory_ +
                              ": File too large. The last good checkpoint is kept, and the program "
                              "runs on"});
}

TEST_P(Checkpoints, ADeletedDirectoryIsToldOnceAndStaysDeleted) {
  start();
  std::filesystem::remove_all(directory_);
  for (int count = 0; count < 3; ++count) {
    add(*begin_process()->begin_thread(kMainThread), path_of({1}));
    measurement_->request_checkpoint();
  }
  const RunTotals totals = measurement_->finish();
  EXPECT_TRUE(totals.write_failed);
  EXPECT_EQ(totals.samples, 3U);
  ASSERT_EQ(messages().size(), 1U);
  EXPECT_NE(messages()[0].find("was deleted"), std::string::npos) << messages()[0];
  EXPECT_FALSE(std::filesystem::exists(directory_));
}

}  // namespace
}  // namespace hpcsample::output
