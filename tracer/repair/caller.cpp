#include "tracer/repair/caller.hpp"

#include <fcntl.h>
#include <linux/major.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <termios.h>

#include "fnbounds/base/text.hpp"
#include "tracer/proc/new_syscalls.hpp"
#include "tracer/proc/procfs.hpp"

namespace hpcsample::tracer {
namespace {

/// Our own descriptor for the same open file. Needs Linux 5.6.
UniqueFd borrow(pid_t pid, int fd) {
  const UniqueFd process(static_cast<int>(syscall(kPidfdOpen, pid, 0)));
  return UniqueFd(static_cast<int>(syscall(kPidfdGetfd, process.get(), fd, 0)));
}

template <typename Value>
Value socket_option(const UniqueFd& socket, int name, Value value) {
  socklen_t size = sizeof value;
  getsockopt(socket.get(), SOL_SOCKET, name, &value, &size);
  return value;
}

std::optional<Nanos> socket_timeout(const UniqueFd& socket, int name) {
  const timeval limit = socket_option(socket, name, timeval{});
  if (limit.tv_sec == 0 && limit.tv_usec == 0) return std::nullopt;
  return std::chrono::seconds(std::min<time_t>(limit.tv_sec, INT32_MAX)) +
         std::chrono::microseconds(limit.tv_usec);
}

void describe_socket(const UniqueFd& socket, Descriptor& facts) {
  const bool stream = socket_option<int>(socket, SO_TYPE, SOCK_STREAM) == SOCK_STREAM;
  facts.kind = stream ? Descriptor::Kind::kStreamSocket : Descriptor::Kind::kMessageSocket;
  facts.local = socket_option<int>(socket, SO_DOMAIN, AF_UNIX) == AF_UNIX;
  facts.low_water = static_cast<std::uint64_t>(socket_option(socket, SO_RCVLOWAT, 1));
  facts.receive_timeout = socket_timeout(socket, SO_RCVTIMEO);
  facts.send_timeout = socket_timeout(socket, SO_SNDTIMEO);
  // Reading SO_ERROR would clear it.
  pollfd state{.fd = socket.get(), .events = POLLRDHUP};
  TEMP_FAILURE_RETRY(poll(&state, 1, 0));
  // Completions of MSG_ZEROCOPY raise POLLERR too, but a real failure also ends the connection.
  facts.failed = (state.revents & POLLERR) != 0 && (state.revents & POLLHUP) != 0;
  facts.peer_closed = (state.revents & (POLLRDHUP | POLLHUP)) != 0;
}

void describe_terminal(const UniqueFd& terminal, Descriptor& facts) {
  facts.kind = Descriptor::Kind::kTerminal;
  termios mode{};
  if (tcgetattr(terminal.get(), &mode) != 0 || (mode.c_lflag & ICANON) != 0) return;
  const Nanos timer = std::chrono::milliseconds(100) * mode.c_cc[VTIME];
  if (timer == Nanos::zero()) {
    facts.low_water = mode.c_cc[VMIN];
  } else if (mode.c_cc[VMIN] == 0) {
    facts.receive_timeout = timer;
  }
}

bool is_terminal_device(unsigned major) {
  return major == TTY_MAJOR || major == TTYAUX_MAJOR ||
         (major >= UNIX98_PTY_SLAVE_MAJOR &&
          major < UNIX98_PTY_SLAVE_MAJOR + UNIX98_PTY_MAJOR_COUNT);
}

bool is_generator_device(unsigned major, unsigned minor) {
  return major == MEM_MAJOR && (minor == 5 || (minor >= 7 && minor <= 9));
}

std::uint64_t fdinfo_field(std::string_view text, std::string_view heading, int base) {
  for (const std::string_view line : split(text, '\n')) {
    if (!line.starts_with(heading)) continue;
    return parse_integer<std::uint64_t>(line.substr(heading.size()), base).value_or(0);
  }
  return 0;
}

}  // namespace

Descriptor Caller::descriptor(std::uint64_t number) const {
  const int fd = static_cast<int>(number);
  const std::string name = std::to_string(fd);
  Descriptor facts;
  const std::string link = task_path(pid, tid, "fd/" + name);
  const std::string info = read_file(task_path(pid, tid, "fdinfo/" + name)).value_or("");
  // No file system is asked about a file that is being read or written: a FIFO has no position.
  if (fdinfo_field(info, "pos:\t", 10) != 0) {
    const std::string path = read_link(link).value_or("");
    if (path.starts_with('/') && !path.starts_with("/dev/"))
      return {.kind = Descriptor::Kind::kFile};
  }
  struct statx file {};
  // With DONT_SYNC, the answer comes from the kernel's memory and not from a server.
  if (statx(AT_FDCWD, link.c_str(), AT_STATX_DONT_SYNC, STATX_TYPE, &file) != 0) return facts;
  if (S_ISREG(file.stx_mode) || S_ISBLK(file.stx_mode)) return {.kind = Descriptor::Kind::kFile};
  const bool device = S_ISCHR(file.stx_mode);
  facts.kind = S_ISFIFO(file.stx_mode) ? Descriptor::Kind::kPipe : Descriptor::Kind::kOther;
  facts.nonblocking = (fdinfo_field(info, "flags:\t", 8) & O_NONBLOCK) != 0;
  if (S_ISSOCK(file.stx_mode)) {
    describe_socket(borrow(pid, fd), facts);
  } else if (device && is_terminal_device(file.stx_rdev_major)) {
    describe_terminal(borrow(pid, fd), facts);
  } else if (device && is_generator_device(file.stx_rdev_major, file.stx_rdev_minor)) {
    facts.kind = Descriptor::Kind::kGenerator;
  }
  return facts;
}

bool Caller::has_own_seccomp_filter() const {
  const auto theirs = read_status(tid);
  if (!theirs || !theirs->seccomp) return false;
  const auto ours = read_status(getpid());
  return !ours || !ours->seccomp || theirs->seccomp_filters != ours->seccomp_filters;
}

bool Caller::has_file_size_limit() const {
  rlimit limit{};
  return prlimit(pid, RLIMIT_FSIZE, nullptr, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY;
}

}  // namespace hpcsample::tracer
