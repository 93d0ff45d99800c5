#include "test/support/child.hpp"

#include <fcntl.h>
#include <grp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <thread>

#include "fnbounds/base/error.hpp"

namespace hpcsample::test {
namespace {

constexpr uid_t kNobody = 65534;

UniqueFd capture_file() {
  UniqueFd file(memfd_create("output", MFD_CLOEXEC));
  fcntl(file.get(), F_SETFL, O_APPEND);
  return file;
}

std::string captured(const UniqueFd& file) {
  return read_file("/proc/self/fd/" + std::to_string(file.get())).value_or("");
}

[[noreturn]] void become(const Command& command, const Launch& launch) {
  setpgid(0, 0);
  // A shell that starts the tests in the background leaves SIGINT ignored.
  for (int number = 1; number < NSIG; ++number) std::signal(number, SIG_DFL);
  if (!launch.directory.empty() && chdir(launch.directory.c_str()) != 0) _exit(120);
  for (const std::string& variable : launch.environment) {
    putenv(const_cast<char*>(variable.c_str()));
  }
  if (launch.as_user && geteuid() == 0 &&
      (setgroups(0, nullptr) != 0 || setgid(kNobody) != 0 || setuid(kNobody) != 0)) {
    _exit(121);
  }
  // Where Yama is at 1, a test could not attach to it otherwise.
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  if (launch.before_exec) launch.before_exec();
  std::vector<char*> words;
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  execvp(words[0], words.data());
  perror(words[0]);
  _exit(127);
}

}  // namespace

Child::Child(const Command& command, const Launch& launch)
    : out_(capture_file()), err_(capture_file()) {
  Pipe input = make_pipe();
  input_ = std::move(input.writing);
  pid_ = fork();
  if (pid_ < 0) throw Error::from_errno("fork", errno);
  if (pid_ == 0) {
    dup2(input.reading.get(), STDIN_FILENO);
    dup2(out_.get(), STDOUT_FILENO);
    dup2(err_.get(), STDERR_FILENO);
    become(command, launch);
  }
  setpgid(pid_, pid_);
}

Child::~Child() {
  if (reaped_) return;
  kill(-pid_, SIGKILL);
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

std::string Child::out() const { return captured(out_); }
std::string Child::err() const { return captured(err_); }

std::string Child::await_line(const std::string& prefix) const {
  std::string rest;
  await("the line '" + prefix + "'", [&] {
    const std::string text = "\n" + out();
    const std::size_t start = text.find("\n" + prefix);
    const std::size_t end = start == std::string::npos ? start : text.find('\n', start + 1);
    if (end == std::string::npos) return false;
    rest = text.substr(start + 1 + prefix.size(), end - start - 1 - prefix.size());
    return true;
  });
  return rest;
}

void Child::send(const std::string& input) const {
  if (!write_all(input_.get(), input)) throw Error::from_errno("write to the child", errno);
}

void Child::signal(int number) const { kill(pid_, number); }

Result Child::wait() {
  int status = 0;
  try {
    await("the child's end", [&] { return waitpid(pid_, &status, WNOHANG) == pid_; });
  } catch (const Error& error) {
    throw Error("finish the child", error.what(), "its output:\n" + out() + err());
  }
  reaped_ = true;
  return {.exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : -1,
          .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0,
          .out = out(),
          .err = err()};
}

Result run(const Command& command, const Launch& launch) {
  Child child(command, launch);
  child.close_input();
  return child.wait();
}

void await(const std::string& what, const std::function<bool()>& condition) {
  const auto start = std::chrono::steady_clock::now();
  while (!condition()) {
    const auto waited = std::chrono::steady_clock::now() - start;
    if (waited > kPatience) throw Error("wait for " + what, "it never came");
    std::this_thread::sleep_for(std::min<std::chrono::nanoseconds>(
        waited / 10 + std::chrono::microseconds(200), std::chrono::milliseconds(20)));
  }
}

Command operator+(Command first, const Command& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace hpcsample::test
