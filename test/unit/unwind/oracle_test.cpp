#include "test/unit/unwind/replay/oracle.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "test/support/workspace.hpp"
#include "test/unit/unwind/replay/module_files.hpp"
#include "test/unit/unwind/replay/snapshot.hpp"
#include "test/unit/unwind/replay/toolchain.hpp"

namespace hpcsample::test {
namespace {

void expect_true_walks(const std::string& compiler, const Command& flags) {
  const TempDir dir;
  const std::string program = compile(compiler, "shapes.c", dir / "shapes",
                                      Command{stack_source("shapes.S"), "-lm"} + flags);
  const Verdict verdict = consult_oracle({program}, 1'000'000);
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

TEST(Oracle, AgreesThroughTheDynamicLoaderAndGlibc) { expect_true_walks("gcc", {}); }

TEST(Oracle, AgreesThroughStrippedStaticMusl) {
  if (!have_program("musl-gcc")) GTEST_SKIP() << "musl-gcc is not installed";
  expect_true_walks("musl-gcc", {"-static", "-s"});
}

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
  EXPECT_EQ(files.describe(path), "leaf");
}

}  // namespace
}  // namespace hpcsample::test
