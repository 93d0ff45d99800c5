#include <filesystem>

#include "test/e2e/stacks/profiled.hpp"

namespace hpcsample::test {
namespace {

using testing::ContainsRegex;
using Unwinding = Profiled;

struct Variant {
  std::string name;
  std::string needs;
  std::string compiler;
  Command flags;
  Command prefix;
};

void PrintTo(const Variant& variant, std::ostream* out) { *out << variant.name; }

class EveryBuild : public Profiled, public testing::WithParamInterface<Variant> {};

TEST_P(EveryBuild, GivesWholeStacks) {
  const Variant& variant = GetParam();
  if (!have_program(variant.needs)) GTEST_SKIP() << variant.needs << " is not installed";
  const std::string program =
      build("chain.c", Command{"-pthread"} + variant.flags, variant.compiler);
  // On a busy machine many stops find the thread waiting for its CPU, and get only wall time.
  profile(Command{"-e", "REALTIME"} + variant.prefix + Command{program});
  const Folded folded = Folded::of(output_, {"--all-threads", "--metric", "REALTIME"});
  EXPECT_GT(folded.under("main;outer;inner;burn"), 0) << folded.text();
  EXPECT_GT(folded.under("worker;outer;inner;burn"), 0) << folded.text();
  expect_callers(folded, "outer", "inner;burn");
  expect_callers(folded, "main;last_call", "leave;burn");
  EXPECT_GT(folded.under("construct;burn"), 0) << folded.text();
  EXPECT_GT(folded.under("destruct;burn"), 0) << folded.text();
  EXPECT_THAT(folded.text(), Not(ContainsRegex("<partial call paths>[^\n]*;burn")));
}

INSTANTIATE_TEST_SUITE_P(
    Unwinding, EveryBuild,
    testing::ValuesIn(std::vector<Variant>{
        {"pie", "gcc", "gcc", {"-pie", "-fPIE"}},
        {"fixed_address", "gcc", "gcc", {"-no-pie"}},
        {"static", "gcc", "gcc", {"-static"}},
        {"static_pie", "gcc", "gcc", {"-static-pie", "-fPIE"}},
        {"gold", "ld.gold", "gcc", {"-fuse-ld=gold"}},
        {"lld", "ld.lld", "gcc", {"-fuse-ld=lld"}},
        {"mold", "mold", "gcc", {"-fuse-ld=mold"}},
        {"no_eh_frame_hdr", "gcc", "gcc", {"-Wl,--no-eh-frame-hdr"}},
        {"debug_frame",
         "gcc",
         "gcc",
         {"-g", "-gz", "-fno-unwind-tables", "-fno-asynchronous-unwind-tables"}},
        {"no_cfi", "gcc", "gcc", {"-fno-unwind-tables", "-fno-asynchronous-unwind-tables"}},
        {"musl", "musl-gcc", "musl-gcc", {"-static"}},
#ifdef __aarch64__
        {"through_the_loader", "gcc", "gcc", {}, {"/lib/ld-linux-aarch64.so.1"}},
        {"signed", "gcc", "gcc", {"-mbranch-protection=standard"}},
        {"signed_static", "gcc", "gcc", {"-mbranch-protection=standard", "-static"}},
        {"signed_no_cfi",
         "gcc",
         "gcc",
         {"-mbranch-protection=standard", "-fno-unwind-tables", "-fno-asynchronous-unwind-tables",
          "-fomit-frame-pointer"}},
        {"libunwind_signed",
         "gcc",
         "gcc",
         {"-mbranch-protection=standard"},
         {"--unwinder", "libunwind"}},
#else
        {"through_the_loader", "gcc", "gcc", {}, {"/lib64/ld-linux-x86-64.so.2"}},
#endif
        {"libunwind", "gcc", "gcc", {}, {"--unwinder", "libunwind"}},
        {"libunwind_static", "gcc", "gcc", {"-static"}, {"--unwinder", "libunwind"}},
        {"libunwind_lld", "ld.lld", "gcc", {"-fuse-ld=lld"}, {"--unwinder", "libunwind"}},
        {"libunwind_musl", "musl-gcc", "musl-gcc", {"-static"}, {"--unwinder", "libunwind"}},
    }),
    testing::PrintToStringParamName());

TEST_F(Unwinding, LibunwindAlsoServesSleepersAndPerfSamples) {
  sampling_ = {"-e", "REALTIME@1000", "--unwinder", "libunwind"};
  const Folded folded = profile({build("chain.c", {"-pthread"})});
  expect_callers(folded, "outer", "inner;burn");
  // pthread_join leaves by a tail call, to a function that only libc's debug information names.
  EXPECT_THAT(folded.text(),
              ContainsRegex("(^|\n)main;([^;\n]*pthread_(clock)?join|libc.so.6[+]0x)"));
  EXPECT_THAT(folded.text(), Not(ContainsRegex("<partial call paths>[^\n]*pthread_(clock)?join")));
}

TEST_F(Unwinding, LibunwindLeavesOurExceptionsAlone) {
  const Result result =
      run({hpcsample_, "--version"}, {.environment = {"LD_BIND_NOW=1", "LD_DEBUG=bindings"}});
  EXPECT_THAT(result.err, ContainsRegex("to [^ ]*libgcc_s[^\n]*`_Unwind_RaiseException'"));
  EXPECT_THAT(result.err, Not(ContainsRegex("to [^ ]*libunwind[^\n]*`_Unwind_")));
}

TEST_F(Unwinding, TakesCfiFromASeparateDebugFile) {
  const std::string program = build(
      "opaque_frame.c",
      {"-g", "-fno-unwind-tables", "-fno-asynchronous-unwind-tables", "-Wl,--build-id=0xabcdef12"});
  const std::string debug_file = dir_ / "kept.debug";
  ASSERT_EQ(run({"objcopy", "--only-keep-debug", "--compress-debug-sections", program, debug_file})
                .exit_code,
            0);
  ASSERT_EQ(
      run({"objcopy", "--strip-debug", "--add-gnu-debuglink=" + debug_file, program}).exit_code, 0);
  expect_callers(profile({program}), "main;opaque;work", "burn");

  std::filesystem::create_directories(dir_ / "debug/.build-id/ab");
  std::filesystem::rename(debug_file, dir_ / "debug/.build-id/ab/cdef12.debug");
  expect_callers(profile({program}, {"HPCSAMPLE_DEBUG_PATH=" + dir_ / "debug"}), "main;opaque;work",
                 "burn");

  const Folded without = profile({program});
  EXPECT_GT(without.under("burn"), 0);
  EXPECT_EQ(without.under("<partial call paths>;opaque;work;burn"), without.under("burn"))
      << without.text();
}

TEST_F(Unwinding, CrossesExecutableSegments) {
  const Folded folded = profile({build("far_segment.c", {"-Wl,--section-start=.far=0x800000"})});
  expect_callers(folded, "main;far_away", "burn");
}

TEST_F(Unwinding, CrossesNestedSignalFramesOnAnAlternateStack) {
  for (const std::string compiler : {"gcc", "musl-gcc"}) {
    if (!have_program(compiler)) continue;
    const std::string program = build("signals.c", {"-static"}, compiler);
    for (const std::string unwinder : {"fast", "libunwind"}) {
      const Folded folded = profile({"--unwinder", unwinder, program});
      expect_callers(folded, "second_handler", "burn");
      EXPECT_THAT(
          folded.text(),
          ContainsRegex("main;interrupted;[^\n]*;first_handler;[^\n]*;second_handler;burn"));
    }
  }
}

TEST_F(Unwinding, EndsAtTheBottomOfAFiber) {
  expect_callers(profile({build("fiber.c")}), "fiber", "burn");
}

TEST_F(Unwinding, CrossesFramesOfManyMegabytes) {
  const Folded folded = profile({build("deep.c", {"-pthread"}), "3", "16000000"});
  expect_callers(folded, "worker;descend;descend;descend", "burn");
}

TEST_F(Unwinding, FollowsRecursion100000Deep) {
  const Folded folded =
      profile({"-e", "REALTIME@100000", build("deep.c", {"-pthread"}), "100000", "8"});
  std::string callers = "worker";
  for (int i = 0; i < 100'000; ++i) callers += ";descend";
  const std::string& text = folded.text();
  EXPECT_NE(text.find(callers + ";burn"), std::string::npos);
  EXPECT_EQ(text.find("<partial call paths>;descend"), std::string::npos);
}

TEST_F(Unwinding, KeepsAPathPastTheDepthLimitAsPartial) {
  const Folded folded =
      profile({"-ck", "MAX_UNWIND_DEPTH=50", build("deep.c", {"-pthread"}), "100", "8"});
  EXPECT_THAT(folded.text(), ContainsRegex("<partial call paths>(;descend){49};burn"));
  EXPECT_THAT(folded.text(), Not(ContainsRegex("worker[^\n]*burn")));
}

TEST_F(Unwinding, NeverPassesADamagedStackOffAsWhole) {
  const std::string program = build("smashed.c", {"-O0"});
  for (const std::string damage : {"zero", "text", "function"}) {
    const Folded folded = profile({program, damage});
    EXPECT_GT(folded.under("burn"), 0) << damage;
    EXPECT_EQ(folded.under("<partial call paths>;victim;burn"), folded.under("burn"))
        << damage << '\n'
        << folded.text();
  }
  for (const std::string damage : {"loop", "wild"}) {
    const Folded folded = profile({program, damage});
    EXPECT_GT(folded.under("burn"), 0) << damage;
#ifdef __aarch64__
    expect_callers(folded, "main;victim",
                   "burn");  // GCC's frames do not rest on that pointer here.
#else
    EXPECT_EQ(folded.under("<partial call paths>;main;victim;burn"), folded.under("burn"))
        << damage << '\n'
        << folded.text();
#endif
  }
}

TEST_F(Unwinding, CrossesGeneratedCode) {
  const Folded folded = profile({build("generated.c")});
  EXPECT_THAT(folded.text(), ContainsRegex("main;enter;[^;\n]+;via_frame_pointer;burn"));
  EXPECT_THAT(folded.text(), ContainsRegex("main;enter;[^;\n]+;via_instructions;burn"));
  EXPECT_THAT(folded.text(), Not(ContainsRegex("<partial call paths>[^\n]*;burn")));
}

TEST_F(Unwinding, ReachesTheBaseOfOpenMpWorkers) {
  // LLVM's runtime also answers to GCC's calls.
  for (const Command& runtime : {Command{}, Command{"-l:libomp.so.5"}}) {
    const Folded folded = profile({build("openmp.c", Command{"-fopenmp"} + runtime)});
    expect_callers(folded, "work", "burn");
    EXPECT_THAT(folded.text(), ContainsRegex("main;[^\n]*;work;burn"));
  }
}

TEST_F(Unwinding, FollowsGoroutinesWithAndWithoutDebugInformation) {
  if (!have_program("go")) GTEST_SKIP() << "Go is not installed";
  // Samples wait for the helper as large copies of the heap, and too many would be given up.
  sampling_ = {"-e", "CPUTIME@5000", "--sampler", "ptrace"};
  for (const std::string flags : {"-ldflags=", "-ldflags=-s -w"}) {
    const std::string program = dir_ / ("go" + std::to_string(++files_));
    const Result built =
        run({"go", "build", flags, "-o", program, stack_source("goroutines.go")},
            {.environment = {"GOCACHE=" + dir_ / "cache", "GOPATH=" + dir_ / "go"}});
    ASSERT_EQ(built.exit_code, 0) << built.err;
    // So that much of the time goes to the collector, which runs on the scheduler's stack.
    const Folded folded = profile({program}, {"GOGC=10"});
    EXPECT_THAT(folded.text(), ContainsRegex("runtime.goexit;[^\n]*;runtime.systemstack;"));
    EXPECT_GT(folded.under("main.main;main.burn"), 0) << folded.text();
    EXPECT_GT(folded.under("main.worker;main.burn"), 0) << folded.text();
    EXPECT_THAT(folded.text(), Not(ContainsRegex("<partial call paths>[^\n]*;main.burn")));
  }
}

}  // namespace
}  // namespace hpcsample::test
