#include "tracer/cli/run_request.hpp"

#include <algorithm>

#include "fnbounds/base/error.hpp"
#include "fnbounds/base/text.hpp"
#include "tracer/arguments/messages.hpp"
#include "tracer/cli/run_manual.hpp"
#include "tracer/cli/run_options.hpp"

namespace hpcsample::cli {
namespace {

bool is_pid(const std::string& word) { return parse_integer<int>(word).has_value(); }

void check_target(const tracer::RunOptions& run) {
  if (run.command.empty() && run.attach.empty()) {
    throw Error("profile", "no command was given",
                "Usage: hpcsample [options] COMMAND [ARG...], or hpcsample --attach PID. "
                "See 'hpcsample --help'.");
  }
  if (!run.command.empty() && !run.attach.empty()) {
    throw Error("run " + printable(shell_quoted(run.command.front())), "--attach was given too",
                "Either launch a command or attach to a process.");
  }
}

}  // namespace

std::optional<RunRequest> parse_run_request(std::span<const std::string> arguments) {
  RunRequest request;
  EventChoice events;
  Command command = run_manual();
  add_run_options(command, request, events);
  auto operands = parse_arguments(command, arguments);
  if (!operands) return std::nullopt;
  if (!request.options.attach.empty() && !operands->empty() && is_pid(operands->front())) {
    // "--attach $(pgrep app)": the further pids only look like a command.
    std::vector<std::string> joined(arguments.begin(), arguments.end() - std::ssize(*operands));
    if (joined.back() == "--") joined.pop_back();
    const auto rest = std::find_if_not(operands->begin(), operands->end(), is_pid);
    for (auto pid = operands->begin(); pid != rest; ++pid) joined.push_back("--attach=" + *pid);
    joined.insert(joined.end(), rest, operands->end());
    return parse_run_request(joined);
  }
  request.options.command = std::move(*operands);
  events.apply_to(request.options);
  if (request.action == RunRequest::Action::kProfile) check_target(request.options);
  if (request.live && !request.options.command.empty()) {
    throw Error("show a live view", "a launched command has the terminal to itself",
                "Launch it without --live, and run `hpcsample report DIR --live` beside it.");
  }
  return request;
}

void say_notes(const RunRequest& request) {
  for (const std::string& note : request.notes) say(note);
}

}  // namespace hpcsample::cli
