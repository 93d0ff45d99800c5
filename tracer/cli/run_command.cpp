#include "tracer/cli/run_command.hpp"

#include <unistd.h>

#include <random>

#include "fnbounds/base/file.hpp"
#include "fnbounds/base/text.hpp"
#include "tracer/arguments/hints.hpp"
#include "tracer/arguments/messages.hpp"
#include "tracer/cli/attach_command.hpp"
#include "tracer/cli/exit_status.hpp"
#include "tracer/cli/information.hpp"
#include "tracer/cli/run_request.hpp"
#include "tracer/mpi/placement.hpp"

namespace hpcsample::cli {
namespace {

void suggest_pack(const tracer::RunOptions& options, int ranks) {
  constexpr int kManyRanks = 256;
  if (options.quiet || options.record.pack || ranks < kManyRanks) return;
  say("each of the " + std::to_string(ranks) +
      " ranks wrote files of its own. With --pack they would share one file a host");
}

/// hpcsample stands between a launcher and one of its ranks.
tracer::Outcome launch_rank(RunRequest& request, const mpi::Environment& environment, int rank) {
  tracer::RunOptions& options = request.options;
  std::string launch = environment.launch_id();
  if (launch.empty()) launch = std::to_string(getppid());
  if (!request.selection.includes(rank, environment.local_rank(), launch)) {
    tracer::exec_untraced(options.command);
  }
  if (request.selection.is_first(rank, environment.local_rank(), launch)) {
    say_notes(request);
  } else {
    options.quiet = true;
  }
  options.rank = rank;
  options.record.job_ranks = environment.world_size().value_or(1);
  mpi::Placement placement({.own_rank = rank}, say);
  options.place = std::ref(placement);
  return tracer::run_session(options, {.epilogue = [&](const tracer::Outcome&) {
                               const mpi::Selection& some = request.selection;
                               if (!some.ranks && !some.local_ranks && some.fraction >= 1)
                                 suggest_pack(options, options.record.job_ranks);
                             }});
}

tracer::Outcome launch(RunRequest& request) {
  tracer::RunOptions& options = request.options;
  const mpi::Environment environment = mpi::Environment::own();
  options.job_id = environment.job_id();
  if (!mpi::is_launcher(options.command.front())) {
    if (const auto rank = environment.rank()) return launch_rank(request, environment, *rank);
    // With no ranks in sight, -f decides for the command as a whole.
    const double fraction = std::exchange(request.selection.fraction, 1);
    if (fraction < 1) {
      std::random_device random;
      if (!std::bernoulli_distribution(fraction)(random)) tracer::exec_untraced(options.command);
    }
  }
  say_notes(request);
  mpi::Placement placement({.selection = request.selection, .outer = environment, .advises = true},
                           say);
  options.place = std::ref(placement);
  const auto advise = [&](const tracer::Outcome& outcome) {
    if (outcome == tracer::Outcome{}) placement.explain_absent_ranks();
  };
  return tracer::run_session(options, {.epilogue = advise});
}

std::string subcommand_hint(const std::string& word) {
  if (word == "record" || word == "run" || word == "profile") {
    return "Profiling needs no such word: hpcsample [options] COMMAND [ARG...]";
  }
  return did_you_mean(word,
                      {"report", "diff", "stacks", "doctor", "--help", "--version", "--attach"});
}

bool hint_at_mistyped_subcommand(const std::string& word) {
  if (word.find('/') != std::string::npos) return false;
  const std::string hint = subcommand_hint(word);
  if (hint.empty() || find_program(word)) return false;
  say("cannot run " + printable(shell_quoted(word)) + ": there is no such program\n  " + hint);
  return true;
}

}  // namespace

tracer::Outcome run_profile_command(const std::vector<std::string>& arguments) {
  auto request = parse_run_request(arguments);
  if (!request) return {};
  if (request->action != RunRequest::Action::kProfile) {
    print(request->action == RunRequest::Action::kListEvents ? event_list_text() : version_text());
    return {};
  }
  if (request->options.command.empty()) return attach(*request, arguments);
  if (hint_at_mistyped_subcommand(request->options.command.front())) return {kCommandNotFound};
  return launch(*request);
}

}  // namespace hpcsample::cli
