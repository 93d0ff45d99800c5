#include "tracer/supervisor/launched_command.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "fnbounds/base/argv.hpp"
#include "fnbounds/base/text.hpp"
#include "tracer/arguments/messages.hpp"

namespace hpcsample::tracer {
namespace {

constexpr int kCannotRun = 126;
constexpr int kNoSuchProgram = 127;

int explain_exec_failure(const std::string& name, int error) {
  const char* remedy = error == EACCES      ? "check that it is a file with execute permission"
                       : error != ENOENT    ? ""
                       : find_program(name) ? "the interpreter or loader that it names is missing"
                       : name.find('/') == std::string::npos && find_program("./" + name)
                           ? "it is not on PATH: put ./ before its name"
                           : "check the name and PATH";
  cli::say(Error::from_errno("run " + printable(shell_quoted(name)), error, remedy).what());
  return error == ENOENT ? kNoSuchProgram : kCannotRun;
}

}  // namespace

LaunchedCommand::LaunchedCommand(const std::vector<std::string>& words,
                                 const Inheritance& inheritance)
    : name_(words.front()) {
  const std::vector<char*> argv = as_argv(words);
  Pipe go = make_pipe();
  Pipe exec_error = make_pipe(O_NONBLOCK);
  pid_ = fork();
  if (pid_ < 0) {
    throw Error::from_errno("start " + printable(name_), errno,
                            "check the limits on processes and memory (ulimit -a)");
  }
  if (pid_ == 0) {
    go.writing.reset();
    char byte = 0;
    if (TEMP_FAILURE_RETRY(read(go.reading.get(), &byte, 1)) != 1) _exit(kCannotRun);
    inheritance.restore();
    execvp(argv[0], argv.data());
    const int error = errno;
    write_all(exec_error.writing.get(), {reinterpret_cast<const char*>(&error), sizeof error});
    _exit(kCannotRun);
  }
  go_ = std::move(go.writing);
  exec_error_ = std::move(exec_error.reading);
}

LaunchedCommand::~LaunchedCommand() {
  if (!go_) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

void LaunchedCommand::start() {
  write_all(go_.get(), "!");
  go_.reset();
}

std::optional<Outcome> LaunchedCommand::failure_to_start() const {
  int error = 0;
  if (read(exec_error_.get(), &error, sizeof error) != sizeof error) return std::nullopt;
  return Outcome{explain_exec_failure(name_, error)};
}

void exec_untraced(const std::vector<std::string>& command) {
  const std::vector<char*> argv = as_argv(command);
  execvp(argv[0], argv.data());
  _exit(explain_exec_failure(command.front(), errno));
}

void end_with(const Outcome& outcome) {
  if (outcome.signal == 0) _exit(outcome.exit_code);
  prctl(PR_SET_DUMPABLE, 0);  // A core of ours would only hide the program's.
  std::signal(outcome.signal, SIG_DFL);
  raise(outcome.signal);
  Inheritance::let_through(outcome.signal);
  _exit(128 + outcome.signal);
}

}  // namespace hpcsample::tracer
