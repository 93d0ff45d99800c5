// Whatever goes unmeasured or unsaved is told by the summary, by reports and by `run.complete`.

#include <sched.h>

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "test/e2e/tracer/fixture.hpp"

namespace hpcsample::test {
namespace {

class Losses : public TracerTest {
 protected:
  [[nodiscard]] Result report(const Command& options) const {
    return run(Command{hpcsample_path(), "report", out_} + options);
  }

  [[nodiscard]] nlohmann::json run_facts() const {
    return nlohmann::json::parse(report({"--format", "json"}).out).at("run");
  }

  void expect_no_loss(const Result& summary) const {
    EXPECT_EQ(summary.err.find("incomplete"), std::string::npos) << summary.err;
    const nlohmann::json facts = run_facts();
    EXPECT_EQ(facts.at("complete"), true) << facts;
    EXPECT_TRUE(facts.at("losses").empty()) << facts;
  }

  void expect_loss(const Result& summary, const std::string& cause,
                   const std::string& words) const {
    EXPECT_TRUE(mentions(summary.err, words));
    EXPECT_TRUE(mentions(summary.err, "(incomplete)"));
    const nlohmann::json facts = run_facts();
    EXPECT_EQ(facts.at("complete"), false);
    EXPECT_TRUE(mentions(facts.at("losses").dump(), "\"cause\":\"" + cause + "\""));
    EXPECT_TRUE(mentions(facts.at("notes").dump(), words));
  }

  [[nodiscard]] static Command on_one_cpu() {
    return {"taskset", "-c", std::to_string(sched_getcpu())};
  }
};

TEST_F(Losses, AProcessThatIsLeftRunningIsNamedInEveryReport) {
  Child child(profiler() + target("leaves_daemon"));
  const std::string daemon = "leaves_daemon (pid " + child.await_line("daemon ") + ")";
  expect_loss(child.wait(), "left_running", daemon);
  for (const Command& options : {Command{}, {"--view", "flat"}, {"-f", "folded"}, {"-f", "csv"}}) {
    const Result result = report(options);
    EXPECT_TRUE(mentions(result.out + result.err, "still running"));
  }
  EXPECT_TRUE(mentions(run({hpcsample_path(), "diff", out_, out_}).out, "still running"));
}

TEST_F(Losses, SoIsOneThatOutlivesTheTargetOfAnAttach) {
  Child shell({"sh", "-c", "echo ready; read line; sleep 100 &"});
  shell.await_line("ready");
  Child attached(attacher(shell.pid()));
  await_traced(shell.pid());
  shell.close_input();
  expect_loss(attached.wait(), "left_running", "sleep (pid ");
}

TEST_F(Losses, AProgramThatRunsUntracedIsNamed) {
  const std::string debugger = temp_ / "gdb";
  std::filesystem::copy_file("/bin/true", debugger);
  expect_loss(profile({}, {"sh", "-c", "\"$0\"; exit", debugger}), "untraced", "gdb (it needs");
}

TEST_F(Losses, WhatTheUserLeavesOutIsNoLoss) {
  expect_no_loss(
      profile({"--skip", "env", "--duration", "50ms"}, {"sh", "-c", "env true; sleep 0.3; exit"}));
}

TEST_F(Losses, TreesThatGiveWayWhileTheDirectoryRefusesWritesAreOwnedUp) {
  const auto change_mode = [&](const char* mode) { run({"chmod", "-R", mode, out_}); };
  Child child({temp_.install_hpcsample(), "-o", out_, "--memory-limit", "16K",
               temp_.copy(target_path("ever_new_paths"))},
              {.as_user = true});
  await("a profile",
        [&] { return std::filesystem::exists(out_) && !files_in(out_, ".hpcrun").empty(); });
  change_mode("a-w");
  await("the loss", [&] { return mentions(child.err(), "dropped"); });
  change_mode("u+w");
  child.close_input();
  expect_loss(child.wait(), "samples_dropped", "Samples were dropped");
}

TEST_F(Losses, AKilledRunsClaimsDoNotKeepNamesFromBeingSaved) {
  const std::string program = temp_.copy(target_path("mixed_phases"));
  const Command work{program, "1", "computing:50"};
  profile({}, work);
  for (const std::string& file : files_in(out_ + "/hpcsample", "")) {
    if (file.ends_with(".functions")) std::ofstream(file + ".part").flush();
    std::filesystem::remove(file);
  }
  const Result second = profile({}, work);
  std::filesystem::remove(program);
  EXPECT_GT(cpu().under("computing"), 0) << cpu().text();
  expect_no_loss(second);
}

TEST_F(Losses, ARealTimeThreadThatStarvesTheSamplerIsNamed) {
  if (run({"chrt", "-f", "1", "true"}).exit_code != 0) GTEST_SKIP() << "SCHED_FIFO is forbidden";
  const Result result =
      run(on_one_cpu() + profiler({"--sampler", "ptrace"}) + Command{"chrt", "-f", "1"} +
          target("mixed_phases", {"1", "computing:300"}));
  expect_loss(result, "real_time_priority", "real-time priority");
  EXPECT_EQ(result.err.find("too soon"), std::string::npos) << result.err;
}

TEST_F(Losses, OnlyAShortRunIsOverTooSoon) {
  const Result idle = profile({"-e", "CPUTIME@f1"}, {"true"});
  if (mentions(idle.err, "no samples")) {
    EXPECT_TRUE(mentions(idle.err, "over too soon"));
  }
  EXPECT_EQ(profile({"-e", "CPUTIME"}, {"sleep", "0.2"}).err.find("too soon"), std::string::npos);
}

using PlantedLinks = TracerTest;

TEST_F(PlantedLinks, AreRefusedAtTheStart) {
  std::filesystem::create_directory(temp_ / "elsewhere");
  for (const std::string name : {"hpcsample", "vdso"}) {
    std::filesystem::remove_all(out_);
    std::filesystem::create_directory(out_);
    std::filesystem::create_directory_symlink(temp_ / "elsewhere", out_ + "/" + name);
    const Result result = run(profiler() + Command{"true"});
    EXPECT_EQ(result.exit_code, 125);
    EXPECT_TRUE(mentions(result.err, name + " in it is a symbolic link"));
    EXPECT_TRUE(std::filesystem::is_empty(temp_ / "elsewhere"));
  }
}

TEST_F(PlantedLinks, AreNotFollowedLaterEither) {
  std::filesystem::create_directory(temp_ / "elsewhere");
  const char* plant = R"(for f in hpcsample vdso; do
      until ln -sT "$1" "$0/$f" 2>/dev/null; do rm -rf "$0/$f"; done; done; exec "$2" 1 computing:50)";
  profile({}, {"sh", "-c", plant, out_, temp_ / "elsewhere", target_path("mixed_phases")});
  EXPECT_TRUE(std::filesystem::is_empty(temp_ / "elsewhere"));
}

TEST(OtherInput, IsCalledWhatItIs) {
  const TempDir temp;
  const auto refusal = [&](const std::string& file, const std::string& content,
                           const std::string& named) {
    std::filesystem::create_directories(std::filesystem::path(temp / file).parent_path());
    std::ofstream(temp / file) << content;
    const Result result = run({hpcsample_path(), "report", temp / named});
    EXPECT_EQ(result.exit_code, 125);
    return result.err;
  };
  EXPECT_TRUE(mentions(refusal("new/meta.db", "HPCTOOLKITmeta", "new"), "database that hpcprof"));
  EXPECT_TRUE(mentions(refusal("old/experiment.xml", "<?xml", "old"), "database that hpcprof"));
  EXPECT_TRUE(mentions(refusal("perf.data", "PERFILE2", "perf.data"), "perf report"));
  EXPECT_TRUE(mentions(refusal("m.tgz", "\x1f\x8b", "m.tgz"), "unpack it"));
  EXPECT_TRUE(mentions(refusal("runs/m/a.hpcrun", "", "runs"), temp / "runs/m"));
  EXPECT_TRUE(mentions(refusal("runs/m/vdso/a.vdso", "", "runs/m/vdso"), "directory above"));
  EXPECT_TRUE(mentions(refusal("killed/a.hpctrace", "", "killed"), "only traces"));
}

}  // namespace
}  // namespace hpcsample::test
