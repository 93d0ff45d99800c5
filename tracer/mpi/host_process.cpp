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

}  // namespace

void HostProcess::Stream::drain() {
  std::array<char, 65536> buffer;
  while (file && text.size() <= kMostOutputOfAHost) {
    const ssize_t count = read(file.get(), buffer.data(), buffer.size());
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return;
    if (count <= 0) break;
    text.append(buffer.data(), count);
  }
  watch.reset();
  file.reset();
}

HostProcess::HostProcess(tracer::EventLoop& loop, std::string host,
                         const std::vector<std::string>& command, int input, Notify notify)
    : host_(std::move(host)), notify_(std::move(notify)) {
  try {
    spawn(loop, command, input);
  } catch (const Error& error) {
    running() ? give_up(error.what()) : fail(error.what());
  }
}

void HostProcess::spawn(tracer::EventLoop& loop, const std::vector<std::string>& command,
                        int input) {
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
  out_.file = std::move(out.reading);
  err_.file = std::move(err.reading);
  for (Stream* stream : {&out_, &err_}) {
    fcntl(stream->file.get(), F_SETFL, O_NONBLOCK);
    stream->watch = std::make_unique<tracer::DescriptorWatch>(loop, stream->file.get());
    await_more(*stream);
  }
}

void HostProcess::await_more(Stream& stream) {
  if (!running() || !stream.watch) return;
  stream.watch->when_readable([this, &stream] {
    if (running()) take_in(stream);
    await_more(stream);
  });
}

void HostProcess::take_in(Stream& stream) {
  stream.drain();
  if (stream.text.size() > kMostOutputOfAHost) {
    stream.text.clear();
    return give_up("it sent more than 1 GB");
  }
  relay_messages();
}

void HostProcess::notice_end() {
  int status = 0;
  if (!running() || waitpid(pid_, &status, WNOHANG) != pid_) return;
  pid_ = 0;
  take_in(out_);
  take_in(err_);
  err_.text += '\n';
  relay_messages();
  if (status == 0) return;
  fail(WIFEXITED(status) ? "exit status " + std::to_string(WEXITSTATUS(status))
                         : "killed by " + signal_name(WTERMSIG(status)));
}

void HostProcess::relay_messages() {
  constexpr std::string_view kOwnPrefix = "hpcsample: ";
  const std::size_t complete = err_.text.rfind('\n') + 1;
  for (std::string_view line : split(std::string_view(err_.text).substr(0, complete), '\n')) {
    if (line.starts_with(kOwnPrefix)) line.remove_prefix(kOwnPrefix.size());
    if (line.ends_with('\r')) line.remove_suffix(1);
    notify_(host_ + ": " + printable(line));
  }
  err_.text.erase(0, complete);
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
