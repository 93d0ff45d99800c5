#include "tracer/mpi/placement.hpp"

#include <unistd.h>

#include "fnbounds/base/text.hpp"
#include "tracer/cli/arguments/programs.hpp"
#include "tracer/proc/procfs.hpp"

namespace hpcsample::mpi {

Placement::Placement(Setup setup, Notify notify)
    : setup_(std::move(setup)),
      notify_(std::move(notify)),
      fallback_launch_id_(std::to_string(getpid())) {}

std::optional<int> Placement::listed_rank(pid_t pid) const {
  while (!setup_.listed.empty() && pid > 0) {
    if (const auto found = setup_.listed.find(pid); found != setup_.listed.end()) {
      return found->second;
    }
    const auto status = tracer::read_status(pid);
    pid = status ? status->parent : 0;
  }
  return std::nullopt;
}

std::optional<int> Placement::rank_of(const tracer::ProcessFacts& process) const {
  if (const auto rank = listed_rank(process.pid)) return rank;
  if (is_launcher(process.executable)) return std::nullopt;
  const Environment environment(process.environment);
  if (setup_.outer && environment.inherits_rank_from(*setup_.outer)) return std::nullopt;
  return environment.rank();
}

tracer::ProcessPlacement Placement::place(const tracer::ProcessFacts& process) {
  const auto rank = rank_of(process);
  if (!rank) return {};
  const Environment environment(process.environment);
  const auto all = environment.world_size();
  const auto here = environment.local_size();
  if (!saw_rank_.exchange(true) && !setup_.command.empty() && all && here && *here < *all) {
    notify_("only " + std::to_string(*here) + " of the " + std::to_string(*all) +
            " ranks run on this host; those on other hosts are not profiled. To get all, run:\n  " +
            command_with_tracer_inside(setup_.command));
  }
  const std::string launch = environment.launch_id();
  return {rank, setup_.selection.includes(*rank, environment.local_rank(),
                                          launch.empty() ? fallback_launch_id_ : launch)};
}

void Placement::explain_absent_ranks() const {
  if (saw_rank_ || setup_.command.empty() || !is_launcher(setup_.command.front())) return;
  notify_(
      "only the launcher was profiled: its ranks, if any, ran on other hosts or under a daemon. "
      "To profile them, run:\n  " +
      command_with_tracer_inside(setup_.command));
}

std::string command_with_tracer_inside(const std::vector<std::string>& launcher_command) {
  std::string text;
  bool inserted = false;
  for (const std::string& word : launcher_command) {
    if (!text.empty() && !inserted && cli::is_runnable(word)) {
      text += " hpcsample";
      inserted = true;
    }
    text += (text.empty() ? "" : " ") + printable(shell_quoted(word));
  }
  if (inserted && is_launcher(launcher_command.front())) return text;
  return "LAUNCHER [options] hpcsample PROGRAM [arguments]";
}

}  // namespace hpcsample::mpi
