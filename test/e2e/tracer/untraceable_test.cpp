#include <sys/stat.h>

#include "test/e2e/tracer/fixture.hpp"

namespace hpcsample::test {
namespace {

class Untraceable : public TracerTest {
 protected:
  [[nodiscard]] Result run_as_user(const Command& words) const {
    return run(Command{hpcsample_, "-o", out_} + words,
               {.environment = {"WORD=kept"}, .as_user = true});
  }

  const std::string hpcsample_ = temp_.install_hpcsample();
};

class SetUid : public Untraceable {
 protected:
  void SetUp() override {
    if (geteuid() != 0) GTEST_SKIP() << "it takes root to make a set-uid program";
    chmod(program_.c_str(), 04755);
    ASSERT_TRUE(mentions(run({program_}, {.as_user = true}).out, "euid 0")) << "is TMPDIR nosuid?";
  }

  const std::string program_ = temp_.copy(target_path("privileged"));
};

TEST_F(SetUid, TheCommandRunsUntraced) {
  const Result result = run_as_user({program_, "a"});
  EXPECT_EQ(result.out, "euid 0 [a] kept\n");
  EXPECT_TRUE(mentions(result.err, "privileged is not profiled"));
}

TEST_F(SetUid, ADescendantKeepsItsPrivilege) {
  const Result result =
      run_as_user({"sh", "-c", R"(cd "$0"; ./privileged "a b" ""; exit)", temp_.path()});
  EXPECT_EQ(result.out, "euid 0 [a b] [] kept\n");
  EXPECT_TRUE(mentions(result.err, "privileged is not profiled"));
}

TEST_F(SetUid, ALossIsReportedAndSkipAvoidsIt) {
  chmod(program_.c_str(), 04711);  // Unreadable, so its exec cannot be repeated.
  const Command wrapper{"sh", "-c", R"(env "$0"; exit)", program_};
  const Result lost = run_as_user(wrapper);
  EXPECT_EQ(lost.out, "euid 65534 kept\n");
  EXPECT_TRUE(mentions(lost.err, "--skip"));
  EXPECT_EQ(run_as_user(Command{"--skip", "env"} + wrapper).out, "euid 0 kept\n");
}

TEST_F(Untraceable, ALeakCheckKeepsItsReportAndItsStatus) {
  const Launch checking{
      .environment = {"ASAN_OPTIONS=detect_leaks=1:exitcode=23", "LSAN_OPTIONS="}};
  for (const Command& command :
       {target("leak"), Command{"sh", "-c", "\"$0\"; exit", target_path("leak")}}) {
    const Result result = run(profiler() + command, checking);
    EXPECT_EQ(result.exit_code, 23);
    EXPECT_TRUE(mentions(result.err, "detected memory leaks"));
    EXPECT_TRUE(mentions(result.err, "leak is not profiled"));
  }
}

TEST_F(Untraceable, ADebuggerCanTrace) {
  if (!have_program("strace")) GTEST_SKIP() << "strace is not installed";
  const Result result = profile({}, {"sh", "-c", "strace -e trace=exit_group true; exit"});
  EXPECT_TRUE(mentions(result.err, "exit_group(0)"));
}

#ifdef __x86_64__
TEST_F(Untraceable, A32BitProgramRunsWithANote) {
  if (run(target("exit_32_bit")).exit_code != 5)
    GTEST_SKIP() << "this kernel runs no 32-bit programs";
  const Result result =
      run(profiler() + Command{"sh", "-c", "\"$0\"; exit", target_path("exit_32_bit")});
  EXPECT_EQ(result.exit_code, 5);
  EXPECT_TRUE(mentions(result.err, "32-bit"));
}
#endif

TEST_F(Untraceable, AProgramThatIsNotDumpableIsStillProfiled) {
  const Result result =
      run_as_user(at_hertz(1000) + Command{temp_.copy(target_path("not_dumpable"))});
  ASSERT_EQ(result.exit_code, 0) << result.err;
  EXPECT_TRUE(has_time(cpu(), "secret_work", 600 * kMs)) << cpu().text();
  EXPECT_GT(wall().under("main;secret_rest"), 250 * kMs) << wall().text();
}

}  // namespace
}  // namespace hpcsample::test
