#include "tracer/repair/descriptor.hpp"

#include <fcntl.h>
#include <linux/major.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <termios.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "fnbounds/base/file.hpp"
#include "fnbounds/base/text.hpp"
#include "tracer/proc/new_syscalls.hpp"
#include "tracer/proc/procfs.hpp"

namespace hpcsample::tracer {
namespace {

/// Our own descriptor for the same open file. Empty before Linux 5.6, and in most containers.
UniqueFd borrow(pid_t pid, int fd, std::uint64_t inode) {
  const UniqueFd process(static_cast<int>(syscall(kPidfdOpen, pid, 0)));
  UniqueFd borrowed(static_cast<int>(syscall(kPidfdGetfd, process.get(), fd, 0)));
  // It comes from the leader's table, and a thread may have one of its own.
  struct statx file {};
  if (statx(borrowed.get(), "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_INO, &file) != 0 ||
      file.stx_ino != inode) {
    borrowed.reset();
  }
  return borrowed;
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
  const bool stream = socket_option<int>(socket, SO_TYPE, 0) == SOCK_STREAM;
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

/// For a socket that cannot be borrowed. Before Linux 5.15 every local socket is called "UNIX".
void describe_socket_by_name(pid_t pid, const std::string& link, std::uint64_t inode,
                             Descriptor& facts) {
  std::array<char, 64> name{};
  getxattr(link.c_str(), "system.sockprotoname", name.data(), name.size() - 1);
  const std::string_view protocol = name.data();
  const bool stream =
      protocol == "UNIX"
          ? is_local_stream(read_file(proc_path(pid, "net/unix")).value_or(""), inode)
          : protocol == "UNIX-STREAM" || protocol.starts_with("TCP") ||
                protocol.starts_with("MPTCP");
  facts.kind = stream ? Descriptor::Kind::kStreamSocket : Descriptor::Kind::kMessageSocket;
  facts.local = protocol.starts_with("UNIX");
  facts.options_hidden = true;
}

void describe_terminal(const UniqueFd& terminal, Descriptor& facts) {
  facts.kind = Descriptor::Kind::kTerminal;
  facts.options_hidden = !terminal;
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

Descriptor describe_descriptor(pid_t pid, pid_t tid, int fd) {
  const std::string name = std::to_string(fd);
  const std::string link = task_path(pid, tid, "fd/" + name);
  const std::string info = read_file(task_path(pid, tid, "fdinfo/" + name)).value_or("");
  const Descriptor as_file{.kind = Descriptor::Kind::kFile,
                           .mount = fdinfo_field(info, "mnt_id:\t", 10)};
  // No file system is asked about a file that is being read or written: a FIFO has no position.
  if (fdinfo_field(info, "pos:\t", 10) != 0) {
    const std::string path = read_link(link).value_or("");
    if (path.starts_with('/') && !path.starts_with("/dev/")) return as_file;
  }
  struct statx file {};
  // With DONT_SYNC, the answer comes from the kernel's memory and not from a server.
  if (statx(AT_FDCWD, link.c_str(), AT_STATX_DONT_SYNC, STATX_TYPE | STATX_INO, &file) != 0) {
    return {.options_hidden = true};
  }
  if (S_ISREG(file.stx_mode) || S_ISBLK(file.stx_mode)) return as_file;
  const bool device = S_ISCHR(file.stx_mode);
  Descriptor facts;
  facts.kind = S_ISFIFO(file.stx_mode) ? Descriptor::Kind::kPipe : Descriptor::Kind::kOther;
  facts.nonblocking = (fdinfo_field(info, "flags:\t", 8) & O_NONBLOCK) != 0;
  if (S_ISSOCK(file.stx_mode)) {
    if (const UniqueFd socket = borrow(pid, fd, file.stx_ino)) {
      describe_socket(socket, facts);
    } else {
      describe_socket_by_name(pid, link, file.stx_ino, facts);
    }
  } else if (device && is_terminal_device(file.stx_rdev_major)) {
    describe_terminal(borrow(pid, fd, file.stx_ino), facts);
  } else if (device && is_generator_device(file.stx_rdev_major, file.stx_rdev_minor)) {
    facts.kind = Descriptor::Kind::kGenerator;
  }
  return facts;
}

bool is_local_stream(std::string_view table, std::uint64_t inode) {
  // The columns are Num, RefCount, Protocol, Flags, Type, St, Inode and Path.
  for (const std::string_view line : split(table, '\n')) {
    const std::vector<std::string_view> words = split(line, ' ');
    if (words.size() > 6 && parse_integer<std::uint64_t>(words[6]) == inode) {
      return parse_integer<int>(words[4], 16) == SOCK_STREAM;
    }
  }
  return false;
}

bool has_fragile_transfers(std::string_view mountinfo, std::uint64_t mount) {
  const std::string id = std::to_string(mount) + ' ';
  for (const std::string_view line : split(mountinfo, '\n')) {
    // Spaces in paths are escaped, so only the type can follow a lone dash.
    if (line.starts_with(id)) return line.find(" - lustre ") != std::string_view::npos;
  }
  return false;
}

}  // namespace hpcsample::tracer
