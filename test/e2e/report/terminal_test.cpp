#include <algorithm>

#include "fnbounds/base/text.hpp"
#include "test/e2e/report/runs.hpp"
#include "test/support/folded.hpp"

namespace hpcsample::test {
namespace {

const Command kViews = {"summary", "top-down",  "bottom-up", "flat",
                        "lines",   "imbalance", "threads"};

std::string view(const std::string& directory, const std::string& name, const Command& more = {}) {
  return squeezed(report(Command{directory, "--view", name} + more));
}

TEST(Summary, AnswersTheFirstQuestionsOnOneScreen) {
  const TempDir temp;
  const std::string text = report({write_job(temp), "--width", "80"});
  // The findings come first and fit a small terminal. All the rest takes one tall screen.
  const auto lines_before = [&](std::size_t end) {
    return std::ranges::count(text.substr(0, end), '\n');
  };
  const auto end_of_findings = lines_before(text.find("\nWall time"));
  const auto finding_lines = end_of_findings - lines_before(text.find("\nFindings"));
  EXPECT_LE(end_of_findings, 16) << text;
  EXPECT_LE(lines_before(text.size()) - finding_lines, 32) << text;
  for (const char* expected : {
           "2 ranks, 2 threads on node1: 5.00 s elapsed, 8.00 s CPUTIME, 10.0 s REALTIME",
           "1,600 samples, 100% whole stacks",
           "Left out: 1 idle helper thread and the launcher (mpiexec), with 250 ms of CPU time.",
           ("1. One rank has more work than the others: up to 1.50 s (30.0%) app.c:3 in kernel, "
            "rank 0"),
           "computing 50.0%, MPI 30.0%, I/O 20.0%",
           "100.0% 8.00 s main app 62.5% 5.00 s solve app 50.0% 4.00 s kernel [inlined] app",
           "37.5% 3.00 s 37.5% 3.00 s PMPI_Wait [with MPI's internals]",
           "The slowest is rank 0, with 4.00 s of work (CPUTIME outside waits). The mean is 2.50 s",
           "Perfect balance would save 1.50 s (37.5%), most of all in kernel.",
           "Rank 1 waits in MPI for 3.00 s (60.0% of its time), most of all in PMPI_Wait.",
       }) {
    EXPECT_THAT(squeezed(text), HasSubstr(expected));
  }
}

TEST(Summary, SaysWhyStacksBrokeAndThatTheJobStillRuns) {
  const TempDir temp;
  SyntheticRun(temp.path())
      .add({.complete = false},
           {{{"main"}, 3}, {.path = {"lost"}, .cpu = 1, .partial = true}, {{}, 0.5}});
  const std::string text = view(temp.path(), "summary");
  EXPECT_THAT(text, HasSubstr("75.0% whole stacks (no unwind rule: 200)"));
  EXPECT_THAT(text, HasSubstr("still running"));
  EXPECT_EQ(Folded::of(temp.path()).text(),
            "main 3000000\n<partial call paths>;lost 1000000\n<not sampled> 500000\n");
}

TEST(Views, CountARecursivePathOnce) {
  const TempDir temp;
  SyntheticRun(temp.path())
      .add({}, {{{"main", "f", "f", "f", "g", "f"}, 3}, {{"main", "f"}, 1}, {{"main"}, 4}});
  EXPECT_THAT(view(temp.path(), "flat"), HasSubstr("50.0% 4.00 s 50.0% 4.00 s f app"));
  EXPECT_THAT(view(temp.path(), "top-down"), HasSubstr("50.0% 4.00 s 12.5% f [recursive, 3 deep]"));
  EXPECT_THAT(view(temp.path(), "bottom-up"),
              HasSubstr("50.0% 4.00 s 50.0% f app 37.5% 3.00 s <- g"));
}

TEST(Views, ShowLinesWaitsAndSpreads) {
  const TempDir temp;
  const std::string job = write_job(temp);
  EXPECT_THAT(view(job, "lines"),
              HasSubstr("50.0% 4.00 s 50.0% app.c:3 kernel sum += a[i] < b[i];"));
  EXPECT_THAT(view(job, "top-down", {"--metric", "realtime"}), HasSubstr("read [blocked in read]"));
  const std::string imbalance = view(job, "imbalance");
  EXPECT_THAT(imbalance, HasSubstr("1.20 s 800 ms 2.00 s 3.20 s 0 kernel"));
  EXPECT_THAT(imbalance, HasSubstr("- 1.50 s 3.00 s 1 PMPI_Wait"));
  EXPECT_THAT(view(job, "top-down", {"--focus", "^ker"}),
              HasSubstr("function 100.0% 4.00 s 100.0% kernel"));
  EXPECT_THAT(view(job, "top-down", {"--depth", "2"}), Not(HasSubstr("kernel")));
  EXPECT_THAT(view(job, "top-down", {"--min-percent", "40"}), Not(HasSubstr("PMPI_Wait")));
}

TEST(Views, NameTheSlowThreadAndIgnoreOneThatOnlyJoins) {
  const TempDir temp;
  {
    SyntheticRun run(temp.path());
    run.add({}, {{{"main"}, 0.01}, {{"main", {"pthread_join", "libc.so.6"}}, 0, 3, "futex"}});
    run.add({.thread = 1}, {{{"worker", "chunk"}, 1}});
    run.add({.thread = 2}, {{{"worker", "chunk"}, 3}});
    run.add({.thread = 3}, {{{"watchdog", {"sleep", "libc.so.6"}}, 0, 3, "clock_nanosleep"}});
  }
  const std::string text = view(temp.path(), "summary");
  EXPECT_THAT(
      text, HasSubstr("thread 2, with 3.00 s of work (CPUTIME outside waits). The mean is 2.00 s"));
  EXPECT_THAT(text, HasSubstr("Perfect balance would save 1.00 s (33.3%), most of all in chunk."));
  EXPECT_EQ(Folded::of(temp.path(), {"--metric", "REALTIME"}).under("watchdog"), 3e6);
}

TEST(Selection, KeepsTheLauncherApartFromRankZero) {
  const TempDir temp;
  const std::string job = write_job(temp);
  EXPECT_EQ(Folded::of(job, {"--rank", "0", "--all-threads"}).total(), 4e6);
  EXPECT_EQ(Folded::of(job, {"--all-threads"}).under("<launcher>;launch"), 0.25e6);
  EXPECT_EQ(Folded::of(job, {"--process", "mpiexec"}).total(), 0.25e6);
  EXPECT_EQ(Folded::of(job, {"--process", "3001"}).under("PMPI_Wait"), 3e6);
  EXPECT_EQ(Folded::of(job, {"--thread", "1", "--metric", "REALTIME"}).under("event_loop"), 5e6);
  {
    SyntheticRun single(temp / "single");
    single.add({.rank = 0}, {{{"main"}, 1}});
    single.add({.program = "mpiexec"}, {{{"launch"}, 2}});
  }
  EXPECT_EQ(Folded::of(temp / "single").text(), "main 1000000\n");
  EXPECT_EQ(Folded::of(job, {temp / "single", job + "/"}).total(), 9e6);
}

TEST(Selection, LeavesOutTheDaemonOfAnMpiProgramRunAlone) {
  const TempDir temp;
  {
    SyntheticRun run(temp.path());
    run.add({}, {{{"main"}, 1}});
    run.add({.program = "orted"}, {{{{"orte_daemon", "libopen-pal.so.40"}}, 0.2, 1}});
  }
  const std::string text = view(temp.path(), "summary");
  EXPECT_THAT(text, HasSubstr("Left out: the launcher (orted)"));
  EXPECT_THAT(text, HasSubstr("computing 100.0%"));
}

TEST(Terminal, FitsItsWidthAndColoursOnlyWhenAsked) {
  const TempDir temp;
  const std::string name =
      "void ns::Solver<std::vector<double, std::allocator<double> >, 3>::relax<true>(std::map<int, "
      "long> const&) const";
  SyntheticRun(temp / "long").add({}, {{{"main", {name, "app", 1}}, 1}});
  for (const std::string& directory : {temp / "long", write_job(temp), write_hostile_run(temp)}) {
    for (const std::string& each : kViews) {
      const std::string text =
          run_report({directory, "--view", each}, {.environment = {"COLUMNS=72"}}).out;
      for (const std::string_view line : split(text, '\n')) EXPECT_LE(line.size(), 72) << line;
      EXPECT_THAT(text, Not(HasSubstr("\033")));
    }
  }
  EXPECT_THAT(report({temp / "long", "--width", "60", "--full-names"}), HasSubstr(name));
  EXPECT_THAT(report({temp / "long", "--color", "always"}), HasSubstr("\033[1m"));
}

TEST(Terminal, EveryViewAndFormatCopesWithADeepTree) {
  const TempDir temp;
  const std::string deep = write_deep_run(temp);
  for (const char* each : {"summary", "top-down", "bottom-up"}) {
    EXPECT_THAT(view(deep, each), HasSubstr("100.0% 1.00 s"));
  }
  for (const char* format : {"folded", "json", "pprof", "speedscope", "chrome-trace"}) {
    EXPECT_GT(report({deep, "--format", format}).size(), 500);
  }
  const Result piped = run({"bash", "-o", "pipefail", "-c",
                            "\"$0\" report \"$1\" -f folded | head -c 4", hpcsample_path(), deep});
  EXPECT_EQ(piped.out + piped.err, "ping");
  EXPECT_EQ(piped.exit_code, 0);
}

}  // namespace
}  // namespace hpcsample::test
