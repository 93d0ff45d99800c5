#include "tracer/mpi/placement.hpp"

#include <unistd.h>

#include <utility>

#include "fnbounds/base/file.hpp"
#include "fnbounds/base/text.hpp"
#include "tracer/proc/procfs.hpp"

namespace hpcsample::mpi {
namespace {

/// The launcher's options are not known, and a value such as that of `--map-by node` may also be a
/// program's name. So a bare name after an option counts only if there is no other.
std::optional<std::size_t> program_in(const std::vector<std::string>& command) {
  std::optional<std::size_t> doubtful;
  for (std::size_t i = 1; i < command.size(); ++i) {
    if (!find_program(command[i])) continue;
    const std::string& before = command[i - 1];
    const bool may_be_value =
        before.starts_with('-') && before.find_first_of("=0123456789") == std::string::npos;
    if (!may_be_value || command[i].find('/') != std::string::npos) return i;
    if (!doubtful) doubtful = i;
  }
  return doubtful;
}

}  // namespace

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
  return environment.rank() ? environment.rank() : setup_.own_rank;
}

tracer::ProcessPlacement Placement::operator()(const tracer::ProcessFacts& process) {
  const auto rank = rank_of(process);
  const std::scoped_lock lock(mutex_);
  if (!rank) {
    if (launcher_command_.empty() && is_launcher(process.executable) &&
        !is_daemon(process.executable)) {
      launcher_command_ = tracer::read_arguments(process.pid);
    }
    return {};
  }
  const Environment environment(process.environment);
  const auto all = environment.world_size();
  const auto here = environment.local_size();
  if (!std::exchange(saw_rank_, true) && setup_.advises && all && here && *here < *all) {
    notify_("only " + std::to_string(*here) + " of the " + std::to_string(*all) +
            " ranks run on this host; those on other hosts are not profiled. To get all, run:\n  " +
            command_with_tracer_inside(launcher_command_));
  }
  const std::string launch = environment.launch_id();
  if (!setup_.selection.includes(*rank, environment.local_rank(),
                                 launch.empty() ? fallback_launch_id_ : launch)) {
    return {rank, false};
  }
  traced_ranks_.insert(*rank);
  return {rank, true};
}

cli::NumberSet Placement::traced_ranks() const {
  const std::scoped_lock lock(mutex_);
  return traced_ranks_;
}

void Placement::explain_absent_ranks() const {
  const std::scoped_lock lock(mutex_);
  if (saw_rank_ || launcher_command_.empty()) return;
  notify_(
      "a launcher ran, but its ranks, if any, were on other hosts or under a daemon. "
      "To profile them, run:\n  " +
      command_with_tracer_inside(launcher_command_));
}

std::string command_with_tracer_inside(const std::vector<std::string>& launcher_command) {
  const auto program = program_in(launcher_command);
  if (!program) {
    return "LAUNCHER [options] hpcsample PROGRAM [arguments]";
  }
  std::string text;
  for (std::size_t i = 0; i < launcher_command.size(); ++i) {
    text += i == 0 ? "" : i == *program ? " hpcsample " : " ";
    text += printable(shell_quoted(launcher_command[i]));
  }
  return text;
}

}  // namespace hpcsample::mpi
