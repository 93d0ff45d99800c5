#include "test/unit/unwind/replay/oracle.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/auxv.h>

#include <iostream>

#include "test/support/workspace.hpp"
#include "test/unit/unwind/replay/module_files.hpp"
#include "test/unit/unwind/replay/snapshot.hpp"
#include "test/unit/unwind/replay/toolchain.hpp"

namespace hpcsample::test {
namespace {

void expect_true_walks(const std::string& program) {
  const Verdict verdict = consult_oracle({program}, 1'000'000);
  std::cout << "with CFI: " << verdict.with_cfi.summary()
            << "\nwithout: " << verdict.cfi_hidden.summary() << '\n';
  for (const Score* score : {&verdict.with_cfi, &verdict.libunwind}) {
    EXPECT_GT(score->right, 10'000U);
    EXPECT_EQ(score->wrong, 0U) << score->details();
    EXPECT_GT(score->share(score->right), 0.995) << score->details();
  }
  const Score& hidden = verdict.cfi_hidden;
  EXPECT_LT(hidden.share(hidden.wrong), 0.001) << hidden.details();
  EXPECT_GT(hidden.share(hidden.right), 0.99) << hidden.details();
  EXPECT_EQ(verdict.blocked.wrong, 0U) << verdict.blocked.details();
}

void expect_true_walks(const std::string& compiler, const Command& flags) {
  const TempDir dir;
  expect_true_walks(compile(compiler, "shapes.c", dir / "shapes",
                            Command{stack_source("shapes.S"), "-lm"} + flags));
}

TEST(Oracle, AgreesThroughTheDynamicLoaderAndGlibc) { expect_true_walks("gcc", {}); }

TEST(Oracle, AgreesThroughStrippedStaticMusl) {
  if (!have_program("musl-gcc")) GTEST_SKIP() << "musl-gcc is not installed";
  expect_true_walks("musl-gcc", {"-static", "-s"});
}

#ifdef __aarch64__
TEST(Oracle, AgreesThroughSignedReturnAddresses) {
  expect_true_walks("gcc", {"-static", "-mbranch-protection=standard"});
}

TEST(Oracle, AgreesThroughSveFrames) {
  if ((getauxval(AT_HWCAP) & HWCAP_SVE) == 0) GTEST_SKIP() << "this processor has no SVE";
  const TempDir dir;
  expect_true_walks(
      compile("gcc", "scalable.c", dir / "scalable",
              {"-static", "-march=armv8.2-a+sve", "-mbranch-protection=pac-ret+b-key",
               "-DWORK=for (int i = 0; i < 100; ++i) getpid()", "-include", "unistd.h"}));
}
#endif

TEST(SavedStack, ReplaysWithNoProcessAlive) {
  const TempDir dir;
  const std::string program =
      compile("gcc", "shapes.c", dir / "shapes", {stack_source("shapes.S"), "-lm", "-static"});
  {
    Stepper stepper({program});
    stepper.run_to(program, "leaf");
    save_stack(stepper, dir / "snapshot");
  }
  SavedStack saved = load_stack(dir / "snapshot");
  ModuleFiles files;
  files.map(saved.mappings);
  unwind::Unwinder unwinder;
  CallPath path;
  for (const bool libunwind_only : {false, true}) {
    unwinder.walk(saved.registers, saved.stack, files, {.libunwind_only = libunwind_only}, path);
    EXPECT_EQ(path.end, WalkEnd::kBase);
    EXPECT_THAT(files.describe(path),
                testing::MatchesRegex("_start;[_a-z;]+;main;saves_by_mov;dispatch;realigned;"
                                      "variable_frame;leaf"));
  }

  unwinder.walk(saved.registers, saved.stack, files, {.max_depth = 2}, path);
  EXPECT_EQ(path.end, WalkEnd::kTooDeep);
  EXPECT_EQ(files.describe(path), "variable_frame;leaf");

  unwind::StackCopy nothing;
  unwinder.walk(saved.registers, nothing, files, {}, path);
  EXPECT_EQ(path.end, WalkEnd::kUnreadableStack);
  EXPECT_EQ(files.describe(path), unwind::kHasLinkRegister ? "variable_frame;leaf" : "leaf");
}

}  // namespace
}  // namespace hpcsample::test
