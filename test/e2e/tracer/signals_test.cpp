#include <fcntl.h>
#include <pty.h>

#include <array>
#include <csignal>

#include "test/e2e/tracer/fixture.hpp"

namespace hpcsample::test {
namespace {

class Signals : public TracerTest {
 protected:
  /// Sends the counted signal to the group, to hpcsample alone, and to the group again.
  void expect_each_once(const std::string& way) const {
    Child child(profiler() + target("signal_counter", {way}));
    child.await_line("ready ");
    int sent = 0;
    for (const pid_t receiver : {-child.pid(), child.pid(), child.pid(), -child.pid()}) {
      kill(receiver, SIGRTMIN);
      child.await_line("count " + std::to_string(++sent) + ".");
    }
    // Signals are passed on in order, so any duplicate comes before this one.
    child.signal(SIGTERM);
    EXPECT_EQ(child.await_line("total "), "4 by " + std::to_string(SIGTERM));
    EXPECT_EQ(child.wait().exit_code, 0);
  }
};

TEST_F(Signals, EachReachesAHandlerOnce) { expect_each_once("handler"); }
TEST_F(Signals, EachReachesSigwaitOnce) { expect_each_once("sigwait"); }

TEST_F(Signals, StopAndContinueStormsLeaveTheProgramRight) {
  Child worker(profiler(by_stops(2000)) + target("until_told"));
  const pid_t program = std::stoi(worker.await_line("ready "));
  for (int round = 0; round < 300; ++round) {
    const pid_t receiver = round % 3 == 0 ? -worker.pid() : program;
    kill(receiver, SIGSTOP);
    if (round % 2 == 0) await_state(program, "tT");
    kill(receiver, SIGCONT);
  }
  await_more_work(worker, 0);
  worker.close_input();
  EXPECT_EQ(worker.wait().exit_code, 0);
}

/// An interactive shell on a terminal of its own.
class Terminal {
 public:
  Terminal() {
    int master = -1;
    int slave = -1;
    if (openpty(&master, &slave, nullptr, nullptr, nullptr) != 0)
      throw std::runtime_error("no pty");
    master_.reset(master);
    const UniqueFd theirs(slave);
    fcntl(master, F_SETFD, FD_CLOEXEC);
    fcntl(master, F_SETFL, O_NONBLOCK);
    // A group leader cannot start a session, so setsid forks.
    shell_.emplace(Command{"setsid", "--wait", "--ctty", "bash", "--norc", "--noediting", "-i"},
                   Launch{.environment = {"PS1=$ ", "HISTFILE="}, .before_exec = [slave] {
                            for (const int fd : {0, 1, 2}) dup2(slave, fd);
                          }});
  }

  void type(const std::string& keys) const { write_all(master_.get(), keys); }
  void enter(const Command& command) const {
    for (const std::string& word : command) type(shell_quoted(word) + " ");
    type("\n");
  }

  /// Waits for `text`, and returns the rest of its line.
  std::string see(const std::string& text, char line_end = '\n') {
    std::size_t start = 0;
    await("'" + text + "' on the terminal", [&] {
      std::array<char, 4096> bytes{};
      const ssize_t count = read(master_.get(), bytes.data(), bytes.size());
      if (count > 0) screen_.append(bytes.data(), static_cast<std::size_t>(count));
      start = screen_.find(text);
      return start != std::string::npos && screen_.find(line_end, start) != std::string::npos;
    });
    screen_.erase(0, start + text.size());
    return screen_.substr(0, screen_.find_first_of("\r\n"));
  }

 private:
  UniqueFd master_;
  std::optional<Child> shell_;
  std::string screen_;
};

TEST_F(Signals, CtrlZFgAndCtrlCWorkInATerminal) {
  Terminal terminal;
  terminal.enter(profiler() + target("signal_counter", {"handler"}));
  const pid_t program = std::stoi(terminal.see("ready "));
  for (int round = 1; round <= 2; ++round) {
    terminal.type("\x1a");
    terminal.see("Stopped");
    kill(program, SIGRTMIN);
    EXPECT_TRUE(status_of(program).pending.has(SIGRTMIN));
    terminal.type("fg\n");
    terminal.see("count " + std::to_string(round));
  }
  terminal.type("\x03");
  EXPECT_EQ(terminal.see("total "), "2 by " + std::to_string(SIGINT));
  terminal.see("next: hpcsample report");
  terminal.type("echo status $((100 + $?)); exit\n");
  terminal.see("status 100");
}

TEST_F(Signals, AttachingFromATerminalShowsAStatusLineUntilCtrlC) {
  Child worker(target("until_told"));
  worker.await_line("ready ");
  Terminal terminal;
  terminal.enter(attacher(worker.pid()));
  terminal.see("Ctrl-C ends", '\r');
  terminal.type("\x03");
  terminal.see("next: hpcsample report");
  await_untraced(worker.pid());
  await_more_work(worker, 0);
}

}  // namespace
}  // namespace hpcsample::test
