#include <fstream>

#include "test/unit/record/fixture.hpp"

namespace hpcsample::output {
namespace {

/// A process of many threads, each of which has waited in a function of its own for one second.
class CheckpointsOfWaits : public Recording, public testing::WithParamInterface<FileVersion> {
 protected:
  static constexpr std::size_t kThreads = 40;

  void SetUp() override {
    settings_.version = GetParam();
    start();
    const auto process = begin_process();
    for (std::size_t index = 0; index < kThreads; ++index) {
      threads_.push_back(process->begin_thread({}));
      wait(index, index, 1, true);
    }
    await_seconds(kThreads);
  }

  void wait(std::size_t thread, std::uint64_t function, double seconds, bool is_new = false) {
    const MetricValue value{1, seconds};
    threads_[thread]->add({.path = path_of({function}),
                           .values = {&value, 1},
                           .counted = is_new,
                           .waiting_in = "futex"});
  }

  [[nodiscard]] double seconds_on_disk() const {
    double sum = 0;
    for (const auto& entry : values(1)) sum += entry.second;
    return sum;
  }

  void await_seconds(double expected) {
    measurement_->request_checkpoint();
    test::await("a checkpoint", [&] { return seconds_on_disk() == expected; });
  }

  [[nodiscard]] std::string file_of(std::size_t thread) const {
    return list_profiles(directory_).at(thread);
  }

  /// As hpcprof sees it.
  [[nodiscard]] double seconds_in_file(std::size_t thread) const {
    return parse_profile(read_file(file_of(thread)).value(), "").values.at(0).value;
  }

  [[nodiscard]] Names lists() const { return test::files_in(directory_ + "/hpcsample", ".waits"); }

  std::vector<std::unique_ptr<ThreadRecorder>> threads_;
};
INSTANTIATE_TEST_SUITE_P(, CheckpointsOfWaits, testing::Values(FileVersion::k2, FileVersion::k4));

TEST_P(CheckpointsOfWaits, HoldAllTheirTimeWithoutRewritingTheirProfiles) {
  for (std::size_t index = 0; index < kThreads; ++index) {
    threads_[index]->add_cost({}, std::chrono::seconds(index + 1), 7);
    wait(index, index, static_cast<double>(index + 1));
  }
  await_seconds(kThreads + kThreads * (kThreads + 1) / 2.0);
  for (std::size_t index = 0; index < kThreads; ++index) {
    const Profile profile = read_profile(file_of(index));
    EXPECT_EQ(profile.values.at(0).value, index + 2.0);
    EXPECT_EQ(profile.waits.at(0).seconds, index + 2.0);
    EXPECT_EQ(profile.extras->statistics.covered, std::chrono::seconds(index + 1));
    EXPECT_EQ(seconds_in_file(index), 1);
  }
  measurement_->finish();
  for (std::size_t index = 0; index < kThreads; ++index) {
    EXPECT_EQ(seconds_in_file(index), index + 2.0);
  }
  EXPECT_EQ(lists(), Names{});
}

TEST_P(CheckpointsOfWaits, CountNothingTwiceOnceAThreadMovesOn) {
  wait(3, 3, 10);
  await_seconds(kThreads + 10);
  wait(3, 3, 100);
  wait(3, 99, 1000);
  await_seconds(kThreads + 1110);
  wait(3, 99, 10'000);
  await_seconds(kThreads + 11'110);
  EXPECT_EQ(values(1).at("thread;3"), 111);
  EXPECT_EQ(values(1).at("thread;99"), 11'000);
}

TEST_P(CheckpointsOfWaits, AreTheEarlierOnesIfTheirListIsDamaged) {
  wait(3, 3, 10);
  await_seconds(kThreads + 10);
  // A copy, which the writer leaves alone.
  const std::string copy = folder_ / "copy";
  std::filesystem::create_directories(copy + "/hpcsample");
  std::filesystem::copy(file_of(3), copy + "/a.hpcrun");
  const std::string list = lists().at(0);
  const std::string bytes = read_file(list).value();
  const auto seconds_with = [&](const std::string& content) {
    std::ofstream(copy + list.substr(directory_.size())) << content;
    return read_profile(copy + "/a.hpcrun").values.at(0).value;
  };
  EXPECT_EQ(seconds_with(bytes), 11);
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_EQ(seconds_with(bytes.substr(0, size)), 1) << size;
  }
  EXPECT_EQ(seconds_with("x" + bytes.substr(1)), 1);
  EXPECT_EQ(seconds_with(std::string(bytes).replace(40, 8, 8, '\xff')), 1) << "not a number";
}

}  // namespace
}  // namespace hpcsample::output
