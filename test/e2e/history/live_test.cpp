#include <fcntl.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <filesystem>

#include "test/e2e/history/measured.hpp"

namespace hpcsample::test {
namespace {

/// What follows the last frame's first line.
std::string last_frame(const std::string& text) {
  const std::size_t start = text.rfind(" s of the run");
  return start == std::string::npos ? "" : text.substr(start);
}

bool has(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

TEST(Live, APipeGetsPlainBlocksThatFollowTheJobToItsEnd) {
  const TempDir temp;
  Child job({hpcsample_path(), "-o", temp / "m", target_path("stages"), "wait"});
  job.await_line("started");
  Child view({hpcsample_path(), "report", temp / "m", "--live"});
  await("the first stage", [&] { return has(view.out(), "set_up"); });
  job.send("\n");
  await("a frame of the second stage alone", [&] {
    const std::string frame = last_frame(view.out());
    return has(frame, "solve") && !has(frame, "set_up");
  });
  job.send("\n");
  EXPECT_EQ(job.wait().exit_code, 0);
  const Result result = view.wait();
  EXPECT_EQ(result.exit_code, 0) << result.err;
  EXPECT_THAT(result.out, HasSubstr("Wall time: computing"));
  EXPECT_THAT(result.out, testing::EndsWith("The run has ended.\n"));
  EXPECT_THAT(result.out, Not(HasSubstr("\033")));
  EXPECT_FALSE(std::filesystem::exists(temp / "m/hpcsample/live"));
}

class PseudoTerminal {
 public:
  PseudoTerminal() : master_(posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC)) {
    EXPECT_EQ(unlockpt(master_.get()), 0);
    slave_.reset(open(ptsname(master_.get()), O_RDWR | O_NOCTTY | O_CLOEXEC));
  }

  /// Makes it the child's terminal. A group's leader cannot start a session, so it leaves its
  /// group.
  [[nodiscard]] Launch launch() const {
    return {.before_exec = [slave = slave_.get()] {
      while (setpgid(0, getpgid(getppid())) == 0 && setsid() < 0) continue;
      ioctl(slave, TIOCSCTTY, 0);
      dup2(slave, STDOUT_FILENO);
    }};
  }
  [[nodiscard]] tcflag_t modes() const {
    termios state{};
    tcgetattr(slave_.get(), &state);
    return state.c_lflag;
  }
  bool has_shown(const std::string& text) {
    std::array<char, 4096> bytes;
    for (ssize_t length = 0; (length = read(master_.get(), bytes.data(), bytes.size())) > 0;) {
      shown_.append(bytes.data(), length);
    }
    return has(shown_, text);
  }
  void type(std::string_view keys) const { EXPECT_TRUE(write_all(master_.get(), keys)); }

 private:
  UniqueFd master_;
  UniqueFd slave_;
  std::string shown_;
};

TEST(Live, TheTerminalIsRestoredHoweverAnAttachEnds) {
  const TempDir temp;
  Child target({target_path("stages"), "wait"});
  target.await_line("started");
  for (const std::string way : {"q", "\003", "term", "kill"}) {
    PseudoTerminal terminal;
    const tcflag_t modes = terminal.modes();
    const std::string directory = temp / std::to_string(way[0]);
    Child attach(
        {hpcsample_path(), "--attach", std::to_string(target.pid()), "--live", "-o", directory},
        terminal.launch());
    await("a frame, and then the keyboard",
          [&] { return terminal.has_shown("set_up") && terminal.modes() != modes; });
    if (way.size() == 1) {
      terminal.type(way);
    } else {
      kill(attach.pid(), way == "term" ? SIGTERM : SIGKILL);
    }
    const Result result = attach.wait();
    if (way == "kill") {
      await("the terminal's modes", [&] { return terminal.modes() == modes; });
      continue;
    }
    EXPECT_EQ(terminal.modes(), modes) << way;
    EXPECT_EQ(result.exit_code, 0) << way << result.err;
    EXPECT_THAT(run({hpcsample_path(), "report", directory}).out, HasSubstr("set_up"));
  }
  target.send("\n\n");
  EXPECT_EQ(target.wait().exit_code, 0);
}

TEST(Live, WhatCannotBeLiveIsRefused) {
  EXPECT_THAT(run({hpcsample_path(), "--live", "true"}).err, HasSubstr("report DIR --live"));
  const Command live = {hpcsample_path(), "report", "/nonexistent", "--live"};
  EXPECT_EQ(run(live).exit_code, 125);
  EXPECT_THAT(run(live + Command{"--from", "1"}).err, HasSubstr("the last few seconds"));
  EXPECT_THAT(run(live + Command{"-f", "json"}).err, HasSubstr("Leave out --view, --format"));
}

}  // namespace
}  // namespace hpcsample::test
