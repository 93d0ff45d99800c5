#include "tracer/supervisor/launched_command.hpp"

#include <sys/prctl.h>

#include "fnbounds/base/argv.hpp"
#include "fnbounds/base/error.hpp"
#include "fnbounds/base/text.hpp"
#include "tracer/arguments/messages.hpp"

namespace hpcsample::tracer {
namespace {

constexpr int kCannotRun = 126;
constexpr int kNoSuchProgram = 127;

}  // namespace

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

pid_t fork_command(const std::vector<std::string>& words, const Inheritance& inheritance,
                   CommandChannels::Lower& channel) {
  const std::vector<char*> argv = as_argv(words);
  const pid_t pid = fork();
  if (pid < 0) throw Error::from_errno("start " + printable(words.front()), errno);
  if (pid > 0) return pid;
  channel.send(CommandWaiting{getpid()});
  inheritance.restore();  // Already, so that Ctrl-C works while the sampler starts.
  if (channel.receive()) {
    execvp(argv[0], argv.data());
    channel.send(ExecFailed{errno});
  }
  _exit(kCannotRun);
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
