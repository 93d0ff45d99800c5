#include <gtest/gtest.h>
#include <sys/syscall.h>

#include "test/e2e/mpi/cluster.hpp"

namespace hpcsample::test {
namespace {

class StandIn {
 public:
  explicit StandIn(const std::string& mode) : launcher_({target_path(kProgram), mode}) {
    await("the ranks", [&] { return occurrences(launcher_.out(), "rank started") == 3; });
    if (mode != "late") launcher_.await_line("table filled");
  }

  [[nodiscard]] Command attach(const Command& options = {}) const {
    return Command{hpcsample_path(), "--attach", pid(), "--duration", "200ms", "-o", out()} +
           options;
  }

  /// The ranks whose very process was filed under that rank.
  [[nodiscard]] std::set<int> filed_ranks() const {
    std::set<int> ranks;
    for (const std::string& path : files_in(out(), ".hpcrun")) {
      for (const int rank : {0, 1, 2}) {
        if (occurrences(path, "-00000" + std::to_string(rank) + "-000-") > 0 &&
            occurrences(path, "-" + pid_of(rank) + "-0.") > 0) {
          ranks.insert(rank);
        }
      }
    }
    return ranks;
  }

  void await_pause() const {
#ifdef SYS_pause
    constexpr long kPause = SYS_pause;
#else
    constexpr long kPause = SYS_ppoll;
#endif
    for (const int rank : {0, 1, 2}) {
      const std::string file = "/proc/" + pid_of(rank) + "/syscall";
      await("a rank asleep",
            [&] { return read_file(file).value_or("").starts_with(std::to_string(kPause) + " "); });
    }
  }

  [[nodiscard]] std::string pid() const { return std::to_string(launcher_.pid()); }
  [[nodiscard]] std::string out() const { return folder_ / "out"; }
  void fill_table() const { launcher_.send("\n"); }

 private:
  [[nodiscard]] std::string pid_of(int rank) const {
    return launcher_.await_line("pid of " + std::to_string(rank) + " is ");
  }

  static constexpr const char* kProgram = "mpi_stand_in_launcher";
  TempDir folder_;
  Child launcher_;
};

const std::set<int> kAllRanks = {0, 1, 2};

TEST(StandInLauncher, TheTableIsReadWithoutItsBreakpoint) {
  const StandIn job("sound");
  const Result attach = run(job.attach());
  EXPECT_EQ(attach.exit_code, 0) << attach.err;
  EXPECT_EQ(job.filed_ranks(), kAllRanks);
}

TEST(StandInLauncher, ATableThatFillsLateIsAwaited) {
  const StandIn job("late");
  Child attach(job.attach());
  await("the note", [&] { return occurrences(attach.err(), "to list its ranks") > 0; });
  job.fill_table();
  EXPECT_EQ(attach.wait().exit_code, 0);
  EXPECT_EQ(job.filed_ranks(), kAllRanks);
}

TEST(StandInLauncher, NonsenseIsNamedAndTheRanksAreFoundByTheirVariables) {
  for (const char* mode : {"size", "pointer", "host", "pid"}) {
    const StandIn job(mode);
    const Result attach = run(job.attach());
    EXPECT_EQ(occurrences(attach.err, "ignoring the MPIR_proctable"), 1U) << mode << attach.err;
    EXPECT_EQ(job.filed_ranks(), kAllRanks) << mode;
  }
}

TEST(StandInLauncher, AListedProcessOutsideTheJobIsLeftAlone) {
  const StandIn job("stranger");
  const Result attach = run(job.attach());
  EXPECT_EQ(occurrences(attach.err, "ignoring process " + std::to_string(getpid())), 1U)
      << attach.err;
  EXPECT_EQ(occurrences(attach.err, "not profiled: rank 2"), 1U) << attach.err;
  EXPECT_TRUE(ranks_in(job.out(), "test_mpi").empty());
}

TEST(StandInLauncher, AHostThatFailsIsNamedAndTheOthersDataIsKept) {
  const StandIn job("remote");
  const Command failing_shell = {"--remote-shell", "echo it is down >&2; exit 255;"};
  const Result attach = run(job.attach(failing_shell));
  EXPECT_EQ(attach.exit_code, 125);
  // What this host has to say may come between the two.
  EXPECT_EQ(occurrences(attach.err, "hpcsample: far: it is down\n"), 1U) << attach.err;
  EXPECT_EQ(occurrences(attach.err, "hpcsample: host far failed"), 1U) << attach.err;
  EXPECT_LT(attach.err.find("it is down"), attach.err.find("far failed")) << attach.err;
  EXPECT_EQ(job.filed_ranks(), (std::set{0, 1}));

  const Result stacks =
      run(Command{hpcsample_path(), "stacks", "--format", "json", job.pid()} + failing_shell);
  EXPECT_EQ(stacks.exit_code, 125);
  EXPECT_EQ(occurrences(stacks.out, R"("failed_hosts":["far"])"), 1U) << stacks.out;
  EXPECT_EQ(occurrences(stacks.err, "not shown: rank 2"), 1U) << stacks.err;
}

TEST(StandInLauncher, StacksNamesTheSystemCallInWhichRanksWait) {
  const StandIn job("sound");
  job.await_pause();
  const Result stacks = run({hpcsample_path(), "stacks", job.pid()});
  EXPECT_EQ(occurrences(stacks.out, "Main threads: ranks 0-2\n  main  at stand_in_launcher.c:"), 1U)
      << stacks.out << stacks.err;
  EXPECT_TRUE(stacks.out.ends_with("=> waiting in pause\n")) << stacks.out;
}

}  // namespace
}  // namespace hpcsample::test
