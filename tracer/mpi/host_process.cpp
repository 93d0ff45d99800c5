#include "tracer/mpi/host_process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

#include "fnbounds/base/argv.hpp"
#include "fnbounds/base/text.hpp"

namespace hpcsample::mpi {
namespace {

constexpr std::size_t kMostOutputOfAHost = std::size_t{1} << 30;

/// Appends what can be read now, and closes `file` at its end.
void drain(UniqueFd& file, std::string& text) {
  std::array<char, 65536> buffer;
  while (file && text.size() <= kMostOutputOfAHost) {
    const ssize_t count = read(file.get(), buffer.data(), buffer.size());
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return;
    if (count <= 0) return file.reset();
    text.append(buffer.data(), count);
  }
}

}  // namespace

HostProcess::HostProcess(std::string host, const std::vector<std::string>& command, int input,
                         Notify notify)
    : host_(std::move(host)), notify_(std::move(notify)) {
  try {
    spawn(command, input);
  } catch (const Error& error) {
    fail(error.what());
  }
}

void HostProcess::spawn(const std::vector<std::string>& command, int input) {
  Pipe out = make_pipe();
  Pipe err = make_pipe();
  const std::vector<char*> words = as_argv(command);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, out.writing.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, err.writing.get(), STDERR_FILENO);
  sigset_t none;
  sigset_t all;
  sigemptyset(&none);
  sigfillset(&all);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  pid_t pid = 0;
  const int error = posix_spawnp(&pid, words[0], &actions, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw Error::from_errno("run " + printable(command.front()), error,
                            "--remote-shell names another way to reach a host.");
  }
  pid_ = pid;
  out_ = std::move(out.reading);
  err_ = std::move(err.reading);
  fcntl(out_.get(), F_SETFL, O_NONBLOCK);
  fcntl(err_.get(), F_SETFL, O_NONBLOCK);
}

void HostProcess::add_descriptors_to(std::vector<pollfd>& descriptors) const {
  if (!running()) return;
  descriptors.push_back({out_.get(), POLLIN, 0});
  descriptors.push_back({err_.get(), POLLIN, 0});
}

void HostProcess::advance() {
  if (!running()) return;
  int status = 0;
  const bool ended = waitpid(pid_, &status, WNOHANG) == pid_;
  if (ended) pid_ = 0;
  drain(out_, output_);
  drain(err_, messages_);
  if (std::max(output_.size(), messages_.size()) > kMostOutputOfAHost) {
    return give_up("it sent more than 1 GB");
  }
  if (ended) messages_ += '\n';
  relay_messages();
  if (!ended || status == 0) return;
  fail(WIFEXITED(status) ? "exit status " + std::to_string(WEXITSTATUS(status))
                         : "killed by " + signal_name(WTERMSIG(status)));
}

void HostProcess::relay_messages() {
  constexpr std::string_view kOwnPrefix = "hpcsample: ";
  const std::size_t complete = messages_.rfind('\n') + 1;
  for (std::string_view line : split(std::string_view(messages_).substr(0, complete), '\n')) {
    if (line.starts_with(kOwnPrefix)) line.remove_prefix(kOwnPrefix.size());
    if (line.ends_with('\r')) line.remove_suffix(1);
    notify_(host_ + ": " + printable(line));
  }
  messages_.erase(0, complete);
}

void HostProcess::give_up(const std::string& reason) {
  if (!running()) return;
  kill(-pid_, SIGKILL);
  waitpid(std::exchange(pid_, 0), nullptr, 0);
  fail(reason);
}

void HostProcess::fail(const std::string& cause) {
  failed_ = true;
  notify_("host " + host_ + " failed: " + cause);
}

}  // namespace hpcsample::mpi
