#include "tracer/cli/run_request.hpp"

#include <gtest/gtest.h>

#include "fnbounds/base/error.hpp"
#include "test/support/scoped_variable.hpp"

namespace hpcsample::cli {
namespace {

using namespace std::chrono_literals;
using test::ScopedVariable;
using Words = std::vector<std::string>;

RunRequest request_for(const Words& words) { return parse_run_request(words).value(); }
tracer::RunOptions options_for(const Words& words) { return request_for(words).options; }

std::string refusal_of(const Words& words) {
  try {
    parse_run_request(words);
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

TEST(RunRequest, OptionsEndAtTheCommand) {
  const auto options = options_for({"-oout", "-q", "./app", "-t", "--help"});
  EXPECT_EQ(options.command, (Words{"./app", "-t", "--help"}));
  EXPECT_EQ(options.record.directory, "out");
  EXPECT_FALSE(options.record.trace);
  EXPECT_EQ(options_for({"--", "-odd"}).command, Words{"-odd"});
}

TEST(RunRequest, BothTimersRunAt200HertzByDefault) {
  const auto timers = options_for({"app"}).timers;
  EXPECT_TRUE(timers.cpu_time && timers.real_time);
  EXPECT_EQ(timers.period, 5ms);
  EXPECT_EQ(timers.max_overhead, 0.05);
}

TEST(RunRequest, ANamedRateLiftsTheOverheadLimitUnlessOneIsGiven) {
  auto timers = options_for({"-e", "CPUTIME@2000", "-e", "REALTIME@f1000", "app"}).timers;
  EXPECT_EQ(timers.period, 1ms);
  EXPECT_EQ(timers.max_overhead, std::nullopt);
  timers = options_for({"--max-overhead=2%", "-e", "WALLCLOCK@10000", "app"}).timers;
  EXPECT_EQ(timers.period, 10ms);
  EXPECT_EQ(timers.max_overhead, 0.02);
  EXPECT_TRUE(timers.cpu_time && !timers.real_time);
}

TEST(RunRequest, EventsAndChoicesTakeAnyLetterCaseAndLists) {
  const auto options =
      options_for({"-e", "cputime, RealTime@F100,page-faults@9Hz", "--sampler", "PTrace", "app"});
  EXPECT_TRUE(options.timers.cpu_time && options.timers.real_time);
  EXPECT_EQ(options.timers.period, 10ms);
  ASSERT_EQ(options.counters.size(), 1U);
  EXPECT_TRUE(options.counters[0].by_frequency);
}

TEST(RunRequest, CountersAloneTurnTheTimersOff) {
  const auto options = options_for({"-e", "page-faults cycles@f99", "-c", "7", "app"});
  EXPECT_FALSE(options.timers.cpu_time || options.timers.real_time);
  ASSERT_EQ(options.counters.size(), 2U);
  EXPECT_EQ(options.counters[0].rate, 7U);
  EXPECT_FALSE(options.counters[0].by_frequency);
  EXPECT_EQ(options.counters[1].rate, 99U);
  EXPECT_TRUE(options.counters[1].by_frequency);
}

TEST(RunRequest, TakesHpcrunSpellings) {
  const auto request = request_for({"-fp", "1/10", "-nu", "-olr", "0,2", "-m", "0", "-r", "-ck",
                                    "MAX_UNWIND_DEPTH=50", "-ms", "1", "-lm", "1", "app"});
  EXPECT_EQ(request.selection.fraction, 0.1);
  EXPECT_EQ(request.selection.local_ranks, NumberSet::parse("0,2"));
  EXPECT_EQ(request.options.capture.unwinder, tracer::UnwinderChoice::kLeafOnly);
  EXPECT_EQ(request.options.capture.max_depth, 50U);
  EXPECT_FALSE(request.options.record.merge_threads);
  EXPECT_TRUE(request.options.record.retain_recursion);
  EXPECT_EQ(request.notes.size(), 1U);
}

TEST(RunRequest, VariablesStandInForOptionsNotGiven) {
  const ScopedVariable path("HPCRUN_OUT_PATH", "there");
  const ScopedVariable events("HPCRUN_EVENT_LIST", "REALTIME@100");
  const ScopedVariable trace("HPCRUN_TRACE", "1");
  const ScopedVariable threads("HPCRUN_IGNORE_THREAD", "1,3");
  const ScopedVariable slice("HPCSAMPLE_SHORT_SLICE", "0");
  const auto options = options_for({"-o", "here", "app"});
  EXPECT_EQ(options.record.directory, "here");
  EXPECT_EQ(options.timers.period, 100us);
  EXPECT_TRUE(options.record.trace);
  EXPECT_EQ(options.ignored_threads, (std::vector{1, 3}));
  EXPECT_FALSE(options.timers.short_slice);
}

TEST(RunRequest, TheSamplerUsesPerfEventsUnlessToldNotTo) {
  EXPECT_TRUE(options_for({"app"}).timers.use_perf_events);
  EXPECT_FALSE(options_for({"--sampler", "ptrace", "app"}).timers.use_perf_events);
  const ScopedVariable sampler("HPCSAMPLE_SAMPLER", "ptrace");
  EXPECT_FALSE(options_for({"app"}).timers.use_perf_events);
  EXPECT_TRUE(options_for({"--sampler=auto", "app"}).timers.use_perf_events);
}

TEST(RunRequest, AttachTakesSeveralPids) {
  const auto options = options_for({"--attach", "5,6", "7", "5", "--duration", "2"});
  EXPECT_EQ(options.attach, (std::vector<pid_t>{5, 6, 7}));
  EXPECT_EQ(options.duration, 2s);
}

TEST(RunRequest, MistakesAreNamed) {
  const std::vector<std::pair<Words, std::string>> cases = {
      {{}, "no command was given"},
      {{"--duratoin", "1", "app"}, "Did you mean --duration?"},
      {{"-output", "x", "app"}, "Did you mean --output?"},
      {{"-e", "cputim", "app"}, "Did you mean CPUTIME?"},
      {{"--unwinder", "libunwnd", "app"}, "Did you mean libunwind?"},
      {{"--sampler", "perf", "app"}, "cannot use --sampler perf: expected auto or ptrace"},
      {{"-p", "5"}, "write --attach PID"},
      {{"-F", "99", "app"}, "write -e CPUTIME@f"},
      {{"-o", "-t", "app"}, "cannot use -o: it needs a value"},
      {{"--trace=1", "app"}, "takes no value"},
      {{"-e", "CPUTIME@0", "app"}, "cannot use -e CPUTIME@0: expected a period"},
      {{"-e", "CPUTIME@f2000000", "app"}, "between a microsecond and an hour"},
      {{"--attach", "0"}, "expected process ids"},
      {{"--attach", "5", "app"}, "--attach was given too"},
      {{"--file-version", "3", "app"}, "expected 2 or 4"}};
  for (const auto& [words, expected] : cases) {
    EXPECT_NE(refusal_of(words).find(expected), std::string::npos) << refusal_of(words);
  }
}

TEST(RunRequest, WhatNeedsCodeInsideTheProgramGetsOneLineWithAnAlternative) {
  for (const Words& words : std::vector<Words>{{"-e", "gpu=nvidia,pc", "app"},
                                               {"-e", "MEMLEAK", "app"},
                                               {"-e", "IO", "app"},
                                               {"-ds", "app"}}) {
    const std::string refusal = refusal_of(words);
    EXPECT_NE(refusal.find("; use "), std::string::npos) << refusal;
    EXPECT_EQ(refusal.find('\n'), std::string::npos) << refusal;
  }
}

}  // namespace
}  // namespace hpcsample::cli
