#include "tracer/cli_report/live_terminal.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <utility>

#include "fnbounds/base/error.hpp"

namespace hpcsample::tracer {
namespace {

constexpr std::size_t kRowsInAPipe = 24;

/// While it lives, keys come at once and unechoed. A job in the background leaves them alone.
class SingleKeys {
 public:
  explicit SingleKeys(int fd) {
    if (tcgetpgrp(fd) != getpgrp() || tcgetattr(fd, &saved_) != 0) return;
    termios single = saved_;
    single.c_lflag &= ~(ICANON | ECHO);
    single.c_cc[VMIN] = 1;
    single.c_cc[VTIME] = 0;
    if (tcsetattr(fd, TCSANOW, &single) == 0) fd_ = fd;
  }
  SingleKeys(const SingleKeys&) = delete;
  ~SingleKeys() {
    if (fd_ < 0) return;
    // The shell may have taken the terminal back, and has then set its own modes.
    const pid_t foreground = tcgetpgrp(fd_);
    if (foreground <= 0 || foreground == getpgrp()) tcsetattr(fd_, TCSANOW, &saved_);
  }

  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
  termios saved_{};
};

}  // namespace

LiveTerminal::LiveTerminal(int session_fd)
    : is_terminal_(isatty(STDOUT_FILENO) == 1),
      keyboard_(is_terminal_ ? open("/dev/tty", O_RDWR | O_NONBLOCK | O_CLOEXEC) : -1),
      signals_(loop_,
               {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU, SIGTSTP},
               [this](int signal) {
                 if (signal != SIGTSTP) return end(End::kSignal);
                 suspends_ = !session_;
                 if (suspends_) loop_.stop();
               }) {
  std::signal(SIGPIPE, SIG_IGN);
  if (session_fd >= 0) {
    session_.emplace(loop_, session_fd).when_readable([this] { end(End::kSessionOver); });
  }
}

std::size_t LiveTerminal::rows() const {
  winsize size{};
  const bool known =
      is_terminal_ && ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 1;
  return known ? size.ws_row - 1 : kRowsInAPipe - 1;
}

void LiveTerminal::show(const std::string& frame) {
  std::string text;
  if (is_terminal_) {
    // The first time, what was on the screen scrolls away rather than be overwritten.
    if (!std::exchange(has_drawn_, true)) text.assign(rows(), '\n');
    text += "\033[H\033[K";
    for (const char byte : frame) text += byte == '\n' ? "\n\033[K" : std::string(1, byte);
    text += "\033[J";
  }
  if (write_all(STDOUT_FILENO, is_terminal_ ? text : frame)) return;
  if (errno != EPIPE && errno != EIO) throw Error::from_errno("write the live view", errno);
  end(End::kLeft);
}

void LiveTerminal::end(End why) {
  if (!end_) end_ = why;
  loop_.stop();
}

void LiveTerminal::watch_keys() {
  if (!keys_) return;
  keys_->when_readable([this] {
    char key = 0;
    ssize_t length = 0;
    while ((length = read(keyboard_.get(), &key, 1)) == 1) {
      if (key == 'q' || key == 'Q') return end(End::kLeft);
    }
    if (length < 0 && errno == EAGAIN) watch_keys();
  });
}

std::optional<LiveTerminal::End> LiveTerminal::wait(std::chrono::steady_clock::time_point until) {
  if (const SingleKeys single(keyboard_.get()); !end_) {
    if (single) keys_.emplace(loop_, keyboard_.get());
    watch_keys();
    loop_.run(until);
    keys_.reset();
  }
  if (std::exchange(suspends_, false) && !end_) raise(SIGSTOP);
  return end_;
}

}  // namespace hpcsample::tracer
