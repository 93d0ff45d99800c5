#include <sys/inotify.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <list>
#include <map>

#include "test/e2e/pack/reports.hpp"
#include "test/support/folded.hpp"

namespace hpcsample::test {
namespace {

class PackedRun : public testing::Test {
 protected:
  static Launch as_rank(int rank, int ranks = 12) {
    return {
        .environment = {"PMI_RANK=" + std::to_string(rank), "PMI_SIZE=" + std::to_string(ranks)}};
  }

  [[nodiscard]] Command packing(const Command& rest) const {
    return Command{hpcsample_path(), "--pack", "-o", out_} + rest;
  }

  static std::size_t count_files(const std::string& directory) {
    const std::filesystem::recursive_directory_iterator entries(directory);
    return std::count_if(begin(entries), end(entries),
                         [](const auto& entry) { return !entry.is_directory(); });
  }

  TempDir temp_;
  const std::string out_ = temp_ / "out";
};

TEST_F(PackedRun, TwelveRanksLeaveAFewFilesAndOneThatIsKilledOrStoppedHoldsUpNone) {
  std::list<Child> ranks;
  for (int rank = 0; rank < 12; ++rank)
    ranks.emplace_back(packing({"-q", "-t", "cat"}), as_rank(rank));
  // Until there are profiles, a report counts the marks of the samplers in their place.
  await("a checkpoint of rank 0", [&] {
    return !run(report_on(out_, {"--rank", "0", "-f", "folded", "-m", "REALTIME"})).out.empty();
  });
  await("a checkpoint of each rank", [&] {
    return run(report_on(out_)).out.find("12 processes had not ended") != std::string::npos;
  });
  const auto time_of_rank_0 = [&] {
    return Folded::of(out_, {"--rank", "0", "-m", "REALTIME"}).total();
  };
  const double before = time_of_rank_0();
  kill(-ranks.front().pid(), SIGKILL);
  kill(-ranks.back().pid(), SIGSTOP);
  for (auto rank = std::next(ranks.begin()); rank != std::prev(ranks.end()); ++rank) {
    rank->close_input();
    EXPECT_EQ(rank->wait().exit_code, 0);
  }
  EXPECT_LE(count_files(out_), 6U);
  EXPECT_THAT(report_text(out_), HasSubstr("2 processes had not ended"));
  EXPECT_GE(time_of_rank_0(), before);
}

TEST_F(PackedRun, GivesTheSameReportsUnpackedAndMergedAfterTheProgramIsGone) {
  const std::string program = temp_.copy(HPCSAMPLE_BUILD_DIR "/example");
  const Result job = run(packing({"-t", "--memory-limit", "1K", program}));
  ASSERT_EQ(job.exit_code, 0) << job.err;
  EXPECT_THAT(job.err, HasSubstr("relax"));
  std::filesystem::remove(program);
  EXPECT_THAT(report_text(out_, {"--view", "lines"}), HasSubstr("example.c:"));
  EXPECT_THAT(report_text(out_, {"--view", "loops"}), HasSubstr("relax"));
  const std::string plain = temp_ / "plain";
  const std::string merged = temp_ / "run.hpcsample";
  must_run(report_on(out_, {"--format", "hpcrun", "-o", plain}));
  must_run(report_on(out_, {"-o", merged}));
  for (const char* suffix : {".hpcrun", ".hpctrace", ".log"})
    EXPECT_EQ(files_in(plain, suffix).size(), 1U);
  for (const Command& options : {Command{"-f", "json"}, Command{"-f", "chrome-trace"},
                                 Command{"-f", "json", "--from", "0.2s"}}) {
    const std::string expected = report_text(out_, options);
    EXPECT_TRUE(report_text(plain, options) == expected) << options[1];
    EXPECT_TRUE(report_text(merged, options) == expected) << options[1];
  }
}

TEST_F(PackedRun, TakesAnAttachAndNoticesAnEarlierRun) {
  const Child sleeper({"cat"});
  const Command attach =
      packing({"-q", "--attach", std::to_string(sleeper.pid()), "--duration", "100ms"});
  EXPECT_EQ(run(attach).err, "");
  EXPECT_GT(Folded::of(out_, {"-m", "REALTIME"}).total(), 0);
  EXPECT_THAT(run(attach).err, HasSubstr("earlier run"));
}

TEST_F(PackedRun, IsSuggestedToALargeJob) {
  const Command plain = {hpcsample_path(), "-o", out_, "true"};
  EXPECT_THAT(run(plain, as_rank(0, 4096)).err, HasSubstr("--pack"));
  EXPECT_THAT(run(plain, as_rank(0, 4)).err, testing::Not(HasSubstr("--pack")));
}

TEST_F(PackedRun, WithoutItFilesAreRenamedOnlyWithinAFolderAndRanksListNone) {
  const UniqueFd events(inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
  for (const char* folder : {"", "/hpcsample", "/vdso"}) {
    std::filesystem::create_directories(out_ + folder);
    inotify_add_watch(events.get(), (out_ + folder).c_str(), IN_MOVE | IN_ACCESS);
  }
  must_run({hpcsample_path(), "-t", "-o", out_, "sleep", "0.1"}, as_rank(0));
  alignas(inotify_event) std::array<char, 1 << 16> buffer;
  const ssize_t size = read(events.get(), buffer.data(), buffer.size());
  std::map<std::uint32_t, int> folders;  // By the cookie that joins a rename's two events.
  for (ssize_t at = 0; at < size;) {
    const auto* event = reinterpret_cast<const inotify_event*>(&buffer[at]);
    EXPECT_EQ(event->mask & IN_ISDIR, 0U);
    if ((event->mask & IN_MOVE) != 0) {
      EXPECT_EQ(folders.try_emplace(event->cookie, event->wd).first->second, event->wd)
          << event->name;
    }
    at += sizeof *event + event->len;
  }
  EXPECT_GE(folders.size(), 3U);
}

TEST(Launchers, AnExecutableThatWasCopiedAloneStillProfiles) {
  const TempDir node;
  const std::string program = node.copy(HPCSAMPLE_BUILD_DIR "/example");
  must_run({node.copy(hpcsample_path()), "--duration", "300ms", "-o", "out", program},
           {.directory = node.path(), .environment = {"PALS_RANKID=3"}, .as_user = true});
  EXPECT_GT(Folded::of(node / "out", {"--rank", "3"}).under("main"), 0);
}

}  // namespace
}  // namespace hpcsample::test
