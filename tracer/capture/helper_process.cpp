#include "tracer/capture/helper_process.hpp"

#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <deque>

#include "fnbounds/base/bytes.hpp"
#include "fnbounds/base/text.hpp"

namespace hpcsample::tracer {
namespace {

constexpr std::chrono::seconds kNoteAfter{5};
constexpr const char* kReinstall =
    "check that it comes from the same installation as hpcsample, and that HPCRUN_FNBOUNDS_CMD, "
    "if set, names hpcsample's hpcfnbounds and not HPCToolkit's";

std::string remedy_for_exec(int error) {
  if (error == ENOENT || error == ENOTDIR) {
    return "check that it is installed there on this node, or set HPCRUN_FNBOUNDS_CMD to its path";
  }
  if (error == EACCES || error == EPERM) {
    return "check that you may execute it and enter the directories above it, and that its file "
           "system is not mounted noexec";
  }
  return kReinstall;
}

}  // namespace

HelperProcess::HelperProcess(Settings settings) : settings_(std::move(settings)) {
  spawn();
  await_greeting();
}

void HelperProcess::await_greeting() {
  const auto start = Clock::now();
  const auto deadline = start + settings_.timeout;
  auto wake = std::min(deadline, start + kNoteAfter);
  const std::string_view prefix = fnbounds::kGreetingPrefix;
  std::string line;
  while (!line.ends_with('\n')) {
    char buffer[80];
    const std::size_t count = receive(buffer, sizeof buffer, wake);
    if (count == 0 && wake == deadline) fail_as_silent();
    if (count == 0) {
      settings_.notify(fmt::format(
          "still waiting for hpcfnbounds ({}) to start; a slow file system can cause this. Giving "
          "up after {:g} s (--helper-timeout)",
          printable(settings_.path), std::chrono::duration<double>(settings_.timeout).count()));
      wake = deadline;
    }
    line.append(buffer, count);
    const bool may_be_greeting = line.starts_with(prefix) || prefix.starts_with(line);
    if (!may_be_greeting || line.size() > sizeof buffer) {
      fail("it answered \"" + printable(line.substr(0, line.find('\n'))) + "\", not its greeting",
           kReinstall);
    }
  }
  const std::string version = line.substr(prefix.size(), line.size() - prefix.size() - 1);
  if (version != fnbounds::kProtocolVersion) {
    fail(fmt::format("it speaks protocol version {}, and this hpcsample speaks version {}",
                     printable(version), fnbounds::kProtocolVersion),
         kReinstall);
  }
}

fnbounds::Analysis HelperProcess::analyse(int file, LoadBias applied_bias) {
  fnbounds::Request request{applied_bias};
  iovec data{&request, sizeof request};
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof file)] = {};
  const msghdr message{
      .msg_iov = &data, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
  const cmsghdr attached{CMSG_LEN(sizeof file), SOL_SOCKET, SCM_RIGHTS};
  std::memcpy(control, &attached, sizeof attached);
  std::memcpy(control + CMSG_LEN(0), &file, sizeof file);
  if (sendmsg(socket_.get(), &message, MSG_NOSIGNAL | MSG_DONTWAIT) < 0) fail_as_ended();

  using fnbounds::ReplyHeader;
  const auto deadline = Clock::now() + settings_.timeout;
  const auto header = fnbounds::load<ReplyHeader>(receive_exactly(sizeof(ReplyHeader), deadline))
                          .value_or(ReplyHeader{});
  if (header.kind != ReplyHeader::kAnalysis && header.kind != ReplyHeader::kRefusal) {
    fail("it answered nonsense", kReinstall);
  }
  const std::string body = receive_exactly(header.size, deadline);
  if (header.kind == ReplyHeader::kRefusal) {
    const std::size_t colon = body.find(": ");
    throw Error("analyse it",
                printable(colon == std::string::npos ? body : body.substr(colon + 2)));
  }
  try {
    return fnbounds::decode_analysis(body);
  } catch (const Error&) {
    fail("it answered nonsense", kReinstall);
  }
}

bool HelperProcess::is_alive() const {
  char byte = 0;
  return recv(socket_.get(), &byte, 1, MSG_PEEK | MSG_DONTWAIT) < 0 && errno == EAGAIN;
}

std::string HelperProcess::receive_exactly(std::size_t size, Clock::time_point deadline) {
  // Grown as the bytes arrive, since a broken helper may announce any size.
  constexpr std::size_t kFirstBytes = 8 << 20;
  std::string bytes;
  for (std::size_t filled = 0; filled < size;) {
    if (filled == bytes.size()) bytes.resize(std::min(size, std::max(kFirstBytes, 4 * filled)));
    const std::size_t count = receive(bytes.data() + filled, bytes.size() - filled, deadline);
    if (count == 0) fail_as_silent();
    filled += count;
  }
  return bytes;
}

std::size_t HelperProcess::receive(char* into, std::size_t size, Clock::time_point deadline) {
  for (;;) {
    if (settings_.cancellation->requested) fail("the run has ended", {});
    const ssize_t count = recv(socket_.get(), into, size, MSG_DONTWAIT);
    if (count > 0) return count;
    if (count == 0 || (errno != EAGAIN && errno != EINTR)) fail_as_ended();
    if (Clock::now() >= deadline) return 0;
    await_input(deadline);
    read_complaints();
  }
}

void HelperProcess::await_input(Clock::time_point deadline) {
  std::deque<DescriptorWatch> watches;
  for (const int fd : {socket_.get(), complaints_.get(), settings_.cancellation->event.get()}) {
    if (fd >= 0) watches.emplace_back(loop_, fd).when_readable([this] { loop_.stop(); });
  }
  loop_.run(deadline);
}

void HelperProcess::read_complaints() {
  constexpr std::size_t kMostKept = 600;
  char buffer[4096];
  const ssize_t count = read(complaints_.get(), buffer, sizeof buffer);
  if (count == 0) complaints_.reset();
  if (count > 0)
    complaint_.append(buffer, std::min<std::size_t>(count, kMostKept - complaint_.size()));
}

void HelperProcess::fail(const std::string& cause, const std::string& remedy) {
  end();
  read_complaints();
  std::string text = cause;
  const char* separator = "; it said: ";
  for (const std::string_view line : split(complaint_, '\n')) {
    text.append(std::exchange(separator, " / ")).append(printable(line));
  }
  throw HelperFailure(text, remedy);
}

void HelperProcess::fail_as_silent() {
  fail(fmt::format("it did not answer within {:g} s",
                   std::chrono::duration<double>(settings_.timeout).count()),
       "check the file systems that hold it and its libraries, or raise --helper-timeout");
}

void HelperProcess::fail_as_ended() {
  const std::optional<int> status = reap(std::chrono::seconds(2));
  if (int error = 0; read(exec_error_.get(), &error, sizeof error) == sizeof error) {
    fail(errno_text(error), remedy_for_exec(error));
  }
  const std::string by_hand = "check that `" + printable(shell_quoted(settings_.path)) +
                              " --version` runs on this node, and that ldd finds all of its "
                              "libraries in directories that you may read";
  if (!status) fail("it closed its output without answering", by_hand);
  if (WIFSIGNALED(*status)) fail("it was killed by " + signal_name(WTERMSIG(*status)), by_hand);
  fail(fmt::format("it exited with status {} without answering", WEXITSTATUS(*status)), by_hand);
}

}  // namespace hpcsample::tracer
