// What the recorders do while the disk stalls, and what they leave when the sampler dies.

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <numeric>

#include "test/unit/record/fixture.hpp"

namespace hpcsample::output {
namespace {

class Stalls : public Recording {
 protected:
  /// Puts a FIFO in place of a log, so that the writer blocks on opening it, and waits for that.
  void stall_writer() {
    const auto first = begin_process();
    test::await("the log", [&] { return !test::files_in(directory_, ".log").empty(); });
    fifo_ = test::files_in(directory_, ".log").at(0);
    ASSERT_EQ(::mkfifo((folder_ / "fifo").c_str(), 0600), 0);
    std::filesystem::rename(folder_ / "fifo", fifo_);
    first->log("a line that has to be appended");
    measurement_->request_checkpoint();
    test::await("the writer to block", [] {
      return std::ranges::any_of(test::files_in("/proc/self/task", ""), [](const auto& task) {
        return read_file(task + "/wchan") == "wait_for_partner";
      });
    });
  }

  RunTotals finish_after_stall() {
    const UniqueFd reader(::open(fifo_.c_str(), O_RDONLY | O_NONBLOCK));
    return measurement_->finish();
  }

  [[nodiscard]] bool marked() const { return !list_unfinished_marks(directory_).empty(); }

  std::string fifo_;
};

TEST_F(Stalls, NoRecorderWaitsForTheWriterAndAShortStallLosesNothing) {
  settings_.trace = true;
  start();
  stall_writer();
  for (int count = 0; count < 20; ++count) {
    measurement_->add_module({.id = ModuleId{2}, .path = fifo_});
    const auto process = measurement_->begin_process({100 + count, 1, "/bin/app"});
    process->log("a line");
    add(*process->begin_thread(kMainThread), path_of({1}));
    measurement_->request_checkpoint();
  }
  EXPECT_EQ(measurement_->totals().samples, 20U);
  EXPECT_TRUE(list_profiles(directory_).empty()) << "the writer was not stalled";
  EXPECT_FALSE(finish_after_stall().write_failed);
  EXPECT_EQ(values(), (PathValues{{"main;1", 20}}));
  EXPECT_FALSE(marked());
}

TEST_F(Stalls, TreesStopGrowingAndTheirTimeIsKeptAsNotSampled) {
  constexpr std::uint64_t kSamples = 1500;  // Of 1000 new nodes each: 48 MB and their index.
  settings_.memory_limit = 1 << 20;
  start();
  stall_writer();
  const auto thread = measurement_->begin_process({1, 0, "/bin/app"})->begin_thread(kMainThread);
  std::vector<std::uint64_t> functions(1000);
  for (std::uint64_t sample = 0; sample < kSamples; ++sample) {
    std::iota(functions.begin(), functions.end(), sample);
    add(*thread, path_of(functions));
  }
  const RunTotals totals = measurement_->totals();
  EXPECT_LT(totals.samples, 1100U);
  EXPECT_EQ(totals.samples + totals.lost, kSamples);
  EXPECT_EQ(totals.metric_totals[0], kSamples);
  EXPECT_TRUE(finish_after_stall().write_failed);
  EXPECT_TRUE(marked());
  ASSERT_EQ(messages().size(), 1U);
  EXPECT_NE(messages()[0].find("dropped"), std::string::npos);
}

TEST_F(Stalls, TracesStopGrowingAndTheTreeStaysWhole) {
  constexpr int kSamples = 1'200'000;
  settings_.trace = true;
  start();
  stall_writer();
  const auto thread = measurement_->begin_process({1, 0, "/bin/app"})->begin_thread(kMainThread);
  const CallPath path = path_of({1});
  for (int sample = 0; sample < kSamples; ++sample) add(*thread, path);
  EXPECT_TRUE(finish_after_stall().write_failed);
  EXPECT_EQ(values(), (PathValues{{"main;1", kSamples}}));
  EXPECT_EQ(std::filesystem::file_size(test::files_in(directory_, ".hpctrace").at(0)),
            32 + 12 * (1U << 20));
}

TEST_F(Stalls, EndedProcessesDoNotPileUp) {
  start();
  stall_writer();
  for (int count = 0; count < 10'100; ++count) measurement_->begin_process({count, 1, "/bin/app"});
  const RunTotals totals = measurement_->totals();
  EXPECT_EQ(totals.processes, 10'101U);
  EXPECT_TRUE(totals.write_failed) << "none was dropped";
  std::filesystem::rename(fifo_, folder_ / "fifo");
  fifo_ = folder_ / "fifo";
  finish_after_stall();
  EXPECT_LT(test::files_in(directory_, ".log").size(), 6000U);
}

TEST_F(Stalls, ADirectoryIsMarkedFromTheStartUntilAllIsWritten) {
  start();
  const std::vector<std::string> marks = list_unfinished_marks(directory_);
  ASSERT_EQ(marks.size(), 1U);
  const Profile mark = read_profile(marks[0]);
  EXPECT_EQ(mark.program_name, "app");
  EXPECT_EQ(mark.metrics.size(), 2U);
  add(*begin_process()->begin_thread(kMainThread), path_of({1}));
  await_checkpoint({{"main;1", 1}});
  EXPECT_TRUE(marked()) << "though every profile there is complete";
  measurement_->finish();
  EXPECT_FALSE(marked());
}

}  // namespace
}  // namespace hpcsample::output
