#include <csignal>
#include <filesystem>

#include "test/e2e/stacks/profiled.hpp"
#include "tracer/proc/procfs.hpp"

namespace hpcsample::test {
namespace {

class JobFiles : public Profiled {
 protected:
  [[nodiscard]] Command profiler() const {
    return Command{hpcsample_, "-o", dir_ / "out"} + sampling_;
  }
  [[nodiscard]] Folded stacks() const { return Folded::of(dir_ / "out", {"--all-threads"}); }

  /// Whether `root` or a process below it has `path` open.
  static bool is_held(pid_t root, const std::string& path) {
    std::vector<pid_t> family = tracer::list_descendants(root);
    family.push_back(root);
    for (const pid_t pid : family) {
      for (const int fd : tracer::list_descriptors(pid)) {
        if (read_link(tracer::proc_path(pid, "fd/" + std::to_string(fd))) == path) return true;
      }
    }
    return false;
  }

  const std::string user_ = build("file_user.c", {"-ldl"});
  const std::string library_ = build("plugin.c", {"-shared", "-fPIC", "-DNAME=alpha"});
};

TEST_F(JobFiles, AreLetGoWhenTheirProcessesEndOrUnloadThem) {
  const std::string program = build("fiber.c");
  Child job(profiler() +
            Command{"sh", "-c", R"("$0"; "$1" unload "$2")", program, user_, library_});
  job.await_line("unloaded");
  await("the program to be let go", [&] { return !is_held(job.pid(), program); });
  await("the library to be let go", [&] { return !is_held(job.pid(), library_); });
  job.close_input();
  ASSERT_EQ(job.wait().exit_code, 0);
  expect_callers(stacks(), "call;plugin_run", "alpha");
  EXPECT_GT(stacks().under("fiber;burn"), 0);
}

TEST_F(JobFiles, KeepTheirStacksWholeInAStormOfLibraries) {
  constexpr int kLibraries = 2000;
  const std::string prefix = dir_ / "library";
  for (int i = 0; i < kLibraries; ++i) std::filesystem::copy(library_, prefix + std::to_string(i));
  const Folded folded = profile({user_, "storm", prefix, std::to_string(kLibraries)});
  expect_callers(folded, "call;plugin_run", "alpha");
  EXPECT_GT(folded.whole_share(), 0.98) << folded.text();
}

/// The image holds `library` and `program`. It is mounted in a mount namespace of the test's own.
class ServedFiles : public JobFiles {
 protected:
  void SetUp() override {
    if (!have_program("squashfuse") || !have_program("mksquashfs")) {
      GTEST_SKIP() << "squashfuse or mksquashfs is not installed";
    }
    if (access("/dev/fuse", W_OK) != 0 || run({"unshare", "--mount", "true"}).exit_code != 0) {
      GTEST_SKIP() << "it takes root and /dev/fuse to mount a file system";
    }
    std::filesystem::create_directory(mount_);
    std::filesystem::copy(library_, mount_ + "/library");
    std::filesystem::copy(program_, mount_ + "/program");
    ASSERT_EQ(run({"mksquashfs", mount_, image_}).exit_code, 0);
    std::filesystem::remove_all(mount_);
    std::filesystem::create_directory(mount_);
  }

  /// A job that stops `server`, and then runs code from its files and a program from elsewhere.
  [[nodiscard]] Command stalling_job(const Child& server) const {
    const std::string pid = std::to_string(server.pid());
    await("the mount", [&] {
      return std::filesystem::exists(tracer::proc_path(server.pid(), "root") + mount_ + "/library");
    });
    return Command{"nsenter", "--mount", "--target", pid} + profiler() +
           Command{user_, "stall", mount_ + "/library", pid, program_};
  }

  const std::string program_ = build("fiber.c");
  const std::string mount_ = dir_ / "mount";
  const std::string image_ = dir_ / "image";
  const Command server_{"unshare", "--mount", "squashfuse", "-f", image_, mount_};
};

TEST_F(ServedFiles, MayComeFromAServerThatIsPartOfTheJob) {
  const std::string job = R"(
      squashfuse -f "$0" "$1" & server=$!
      until [ -x "$1/program" ]; do sleep 0.01; done
      "$2" stall "$1/library" $server true < /dev/null
      kill -CONT $server
      "$1/program" & first=$!
      "$1/program"; wait $first
      until umount "$1" 2> /dev/null; do sleep 0.05; done
      wait)";
  const Result result = run(Command{"unshare", "--mount"} + profiler() +
                            Command{"sh", "-c", job, image_, mount_, user_});
  ASSERT_EQ(result.exit_code, 0) << result.err;
  EXPECT_EQ(result.out, "went on\n");
  expect_callers(stacks(), "call;plugin_run", "alpha");
  EXPECT_GT(stacks().under("fiber;burn"), 0);
}

TEST_F(ServedFiles, ThatHangForAWhileCostNoStack) {
  const Child server(server_);
  Child job(stalling_job(server));
  job.await_line("went on");
  server.signal(SIGCONT);
  job.close_input();
  ASSERT_EQ(job.wait().exit_code, 0);
  expect_callers(stacks(), "call;plugin_run", "alpha");
}

TEST_F(ServedFiles, ThatHangForGoodCostOnlyTheirOwnStacks) {
  const Child server(server_);
  Child job(stalling_job(server));
  job.await_line("went on");
  job.signal(SIGTERM);
  EXPECT_EQ(job.wait().signal, SIGTERM);
  server.signal(SIGCONT);
  EXPECT_GT(stacks().under("fiber;burn"), 0);
  EXPECT_THAT(stacks().text(), Not(testing::ContainsRegex("<partial call paths>[^\n]*;fiber")));
  EXPECT_GT(stacks().under("<partial call paths>"), 0);
}

}  // namespace
}  // namespace hpcsample::test
