#include <csignal>
#include <filesystem>
#include <fstream>

#include "fnbounds/base/text.hpp"
#include "test/e2e/stacks/profiled.hpp"

namespace hpcsample::test {
namespace {

using testing::HasSubstr;

class Helper : public Profiled {
 protected:
  /// A stand-in that notes its pid each time it is started.
  std::string script(const std::string& body) {
    std::string path = dir_ / ("helper" + std::to_string(++files_));
    std::ofstream(path) << "#!/bin/bash\necho $$ >> " << path << ".starts\n" << body << '\n';
    std::filesystem::permissions(path, std::filesystem::perms::all);
    return path;
  }

  static std::vector<pid_t> starts(const std::string& helper) {
    std::vector<pid_t> pids;
    std::ifstream file(helper + ".starts");
    for (pid_t pid = 0; file >> pid;) pids.push_back(pid);
    return pids;
  }

  void expect_refusal(const std::string& helper, const std::string& cause,
                      const Command& options = {}) {
    const Result result =
        run(Command{hpcsample_, "-o", dir_ / "out"} + options + Command{"touch", dir_ / "ran"},
            {.environment = {"HPCRUN_FNBOUNDS_CMD=" + helper}, .as_user = true});
    EXPECT_EQ(result.exit_code, 125);
    EXPECT_THAT(result.err, HasSubstr("hpcfnbounds (" + helper + ")"));
    EXPECT_THAT(result.err, HasSubstr(cause));
    EXPECT_THAT(result.err, HasSubstr("check "));
    EXPECT_FALSE(std::filesystem::exists(dir_ / "ran"));
    EXPECT_FALSE(std::filesystem::exists(dir_ / "out"));
    EXPECT_LE(starts(helper).size(), 1U);
    for (const pid_t pid : starts(helper)) EXPECT_NE(kill(pid, 0), 0) << "it was not reaped";
  }

  [[nodiscard]] std::size_t mentions(const std::string& text) const {
    std::size_t count = 0;
    for (const auto line : split(result_.err, '\n')) count += line.find(text) != line.npos ? 1 : 0;
    return count;
  }

  const std::string real_ = dir_.copy(helper_path());
  const std::string greet_ = "echo hpcfnbounds protocol 1; ";
};

TEST_F(Helper, ThatCannotStartStopsTheRunBeforeTheProgram) {
  expect_refusal(dir_ / "absent", "No such file or directory");
  const std::string locked = script("");
  std::filesystem::permissions(locked, std::filesystem::perms::others_read);
  expect_refusal(locked, "Permission denied");
  expect_refusal(script("kill -SEGV $$"), "SIGSEGV");
  expect_refusal(script("exit 3"), "status 3");
  expect_refusal(script("echo good morning; exec sleep 100"), "good morning");
  expect_refusal(script("echo hpcfnbounds protocol 99; exec sleep 100"), "version 99");
  expect_refusal(script("exec sleep 100"), "did not answer within 0.2 s",
                 {"--helper-timeout", "200ms"});
}

TEST_F(Helper, ThatLacksALibraryIsQuoted) {
  const std::string library =
      compile("gcc", "plugin.c", dir_ / "libgone.so", {"-shared", "-fPIC", "-DNAME=gone"});
  const std::string helper = build("fiber.c", {"-Wl,--no-as-needed", library});
  std::filesystem::remove(library);
  expect_refusal(helper, "libgone.so: cannot open shared object file");
}

TEST_F(Helper, ThatIsSlowEarnsANoteAndThenServes) {
  const std::string go = dir_ / "go";
  const std::string helper =
      script("until [ -e " + go + " ]; do sleep 0.05; done; exec " + real_ + " $1");
  Child tracer({hpcsample_, "-o", dir_ / "out", "true"},
               {.environment = {"HPCRUN_FNBOUNDS_CMD=" + helper}});
  await("the note",
        [&] { return tracer.err().find("still waiting for hpcfnbounds") != std::string::npos; });
  std::ofstream(go).close();
  EXPECT_EQ(tracer.wait().exit_code, 0);
}

TEST_F(Helper, ThatDiesOnEveryFileIsRestartedThreeTimesAndReportedOnce) {
  const std::string helper = script(greet_ + "head -c 8 > /dev/null; kill -SEGV $$");
  Command command{"sh", "-c", "for program; do $program; done; echo finished", "sh"};
  const std::string program = build("fiber.c");
  for (int i = 0; i < 6; ++i) {
    command.push_back(program + "-copy" + std::to_string(i));
    std::filesystem::copy(program, command.back());
  }
  const Folded folded = profile(command, {"HPCRUN_FNBOUNDS_CMD=" + helper});
  EXPECT_EQ(result_.out, "finished\n");
  EXPECT_EQ(starts(helper).size(), 4U);
  EXPECT_EQ(mentions("SIGSEGV"), 1U) << result_.err;
  EXPECT_GT(folded.under("<partial call paths>"), 0);
}

TEST_F(Helper, ThatFailsOnAFileLeavesItsLeavesRightlyNamed) {
  if (!have_program("ld.lld")) GTEST_SKIP() << "lld is not installed";
  // Under lld, addresses differ from file offsets.
  const Folded folded =
      profile({build("chain.c", {"-static", "-pthread", "-fuse-ld=lld"})},
              {"HPCRUN_FNBOUNDS_CMD=" + script(greet_ + "head -c 8 > /dev/null")});
  EXPECT_GT(folded.under("<partial call paths>;burn"), 0) << folded.text();
}

TEST_F(Helper, ThatHangsOnceIsReplacedAndTheOtherFilesAreUnwound) {
  // The first helper hangs on whichever file comes first. The last program shares none.
  const std::string helper = script("if mkdir $0.hung 2> /dev/null; then " + greet_ +
                                    "exec sleep 100; fi; exec " + real_ + " $1");
  const std::string wait_for_restart = "$0; until [ $(wc -l < $1.starts) -ge 2 ]; do $0; done; $2";
  const Folded folded =
      profile({"--helper-timeout", "2s", "sh", "-c", wait_for_restart,
               build("signals.c", {"-static"}), helper, build("fiber.c", {"-static"})},
              {"HPCRUN_FNBOUNDS_CMD=" + helper});
  EXPECT_EQ(mentions("did not answer within 2 s"), 1U) << result_.err;
  EXPECT_GT(folded.under("fiber;burn"), 0) << folded.text();
  EXPECT_THAT(folded.text(), Not(testing::ContainsRegex("<partial call paths>[^\n]*;fiber")));
}

TEST_F(Helper, OutlivesTheSignalsThatABatchSystemSendsToAWholeJob) {
  const std::string helper = script("exec " + real_ + " $1");
  const Folded folded = profile(
      {"sh", "-c", "for name in TERM INT USR1 XCPU; do kill -s $name $(cat $0.starts); done; $1",
       helper, build("fiber.c")},
      {"HPCRUN_FNBOUNDS_CMD=" + helper});
  EXPECT_EQ(starts(helper).size(), 1U);
  expect_callers(folded, "fiber", "burn");
}

TEST_F(Helper, PrintsBoundsInHpctoolkitsForm) {
  const Result result = run({real_, build("chain.c", {"-pthread", "-no-pie"})});
  EXPECT_EQ(result.exit_code, 0);
  for (const char* line :
       {"\n0x[0-9a-f]+    outer\n", "\n0x[0-9a-f]+    pthread_create@plt", "start .text section",
        "\nnum symbols = [0-9]+, reference offset = 0x401000, relocatable = 0\n$"}) {
    EXPECT_THAT(result.out, testing::ContainsRegex(line));
  }
  EXPECT_THAT(run({real_, build("chain.c", {"-pthread", "-s"})}).out,
              testing::ContainsRegex("\n0x[0-9a-f]+    stripped_0x[0-9a-f]+\n"));
  const Result refused = run({real_, stack_source("chain.c")});
  EXPECT_EQ(refused.exit_code, 1);
  EXPECT_THAT(refused.err, HasSubstr("chain.c: it is not an ELF file"));
}

}  // namespace
}  // namespace hpcsample::test
