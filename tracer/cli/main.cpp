#include <pthread.h>
#include <unistd.h>

#include <exception>
#include <string>
#include <vector>

#include "fnbounds/helper/server.hpp"
#include "fnbounds/protocol.hpp"
#include "tracer/arguments/messages.hpp"
#include "tracer/cli/doctor_command.hpp"
#include "tracer/cli/exit_status.hpp"
#include "tracer/cli/run_command.hpp"
#include "tracer/cli/stacks_command.hpp"
#include "tracer/cli_report/commands.hpp"

namespace hpcsample::cli {
namespace {

/// By default each thread reserves as much as `ulimit -s`, which Fortran users set to gigabytes, so
/// that under `ulimit -v` only a few would start. The command does not inherit this.
void choose_thread_stack_size() {
  constexpr std::size_t kStackBytes = 8 << 20;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);
}

tracer::Outcome dispatch(const std::vector<std::string>& arguments) {
  if (arguments.empty()) return run_profile_command(arguments);
  const std::string& word = arguments.front();
  const std::vector<std::string> rest(arguments.begin() + 1, arguments.end());
  if (word == fnbounds::kServeOption && rest.empty() && isatty(STDIN_FILENO) == 0) {
    fnbounds::serve(STDIN_FILENO);  // See default_helper_path().
    return {};
  }
  if (word == "report") return {tracer::run_report_command(rest)};
  if (word == "diff") return {tracer::run_diff_command(rest)};
  if (word == "stacks") return {run_stacks_command(rest)};
  if (word == "doctor") return {run_doctor_command(rest)};
  return run_profile_command(arguments);
}

}  // namespace
}  // namespace hpcsample::cli

// Signals, limits, variables and closed descriptors stay as inherited: the command gets them.
int main(int argc, char** argv) {
  using namespace hpcsample;
  cli::choose_thread_stack_size();
  try {
    const tracer::Outcome outcome = cli::dispatch({argv + (argc > 0 ? 1 : 0), argv + argc});
    if (outcome.signal != 0) tracer::end_with(outcome);
    return outcome.exit_code;
  } catch (const std::exception& error) {
    cli::say(error.what());
    return cli::kOwnFailure;
  }
}
