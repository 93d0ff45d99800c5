#include "tracer/cli/attach_command.hpp"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <utility>

#include "fnbounds/base/text.hpp"
#include "output/record/directory.hpp"
#include "tracer/arguments/messages.hpp"
#include "tracer/cli/exit_status.hpp"
#include "tracer/cli_report/live_view.hpp"
#include "tracer/mpi/placement.hpp"
#include "tracer/mpi/remote.hpp"
#include "tracer/proc/procfs.hpp"

namespace hpcsample::cli {
namespace {

/// How the copy on a host tells which ranks it profiled.
constexpr std::string_view kProfiledRanks = "hpcsample profiled ranks ";

std::string job_id_of(pid_t pid) {
  const std::string id = mpi::Environment(tracer::read_environment(pid)).job_id();
  return id.empty() ? mpi::Environment::own().job_id() : id;
}

/// Named after the program that the ranks run rather than after their launcher.
std::string default_job_directory(const tracer::RunOptions& options, const mpi::Job& job) {
  const pid_t named_after = job.local.empty() ? options.attach.front() : job.local.begin()->first;
  return output::default_directory_name(base_name(tracer::read_executable(named_after)),
                                        options.job_id);
}

void say_what_is_missing(const mpi::Selection& selection, const NumberSet& profiled,
                         const mpi::Job& job) {
  const NumberSet missing = selection.missing(profiled, job.size.value_or(0));
  if (!missing.empty()) say("not profiled: " + mpi::describe_ranks(missing));
}

tracer::Outcome attach_on_this_host(RunRequest& request, const mpi::Job& job) {
  std::vector<pid_t>& pids = request.options.attach;
  mpi::Placement::Setup setup{.selection = request.selection, .listed = job.local};
  if (!job.local.empty()) setup.outer.emplace(tracer::read_environment(pids.front()));
  // srun's ranks are the children of Slurm's daemon.
  const std::vector<pid_t> named = pids;
  for (const auto& rank : job.local) {
    const auto covers = [&](pid_t top) { return mpi::is_or_descends_from(rank.first, top); };
    if (std::none_of(named.begin(), named.end(), covers)) pids.push_back(rank.first);
  }
  mpi::Placement placement(std::move(setup), say);
  request.options.place = std::ref(placement);
  const auto tell = [&](const tracer::Outcome&) {
    say_what_is_missing(request.selection, placement.traced_ranks(), job);
  };
  return tracer::run_session(request.options, {.epilogue = tell});
}

tracer::Outcome serve_host_part(RunRequest& request) {
  tracer::RunOptions& options = request.options;
  const mpi::RankByPid ranks = mpi::ranks_of_host_part(request.host_part, say);
  mpi::Placement placement({.selection = request.selection, .listed = ranks}, say);
  options.attach.clear();
  for (const auto& [pid, rank] : ranks) {
    if (placement({pid, tracer::read_executable(pid), tracer::read_environment(pid)}).traced) {
      options.attach.push_back(pid);
      options.rank = rank;
    }
  }
  if (options.attach.empty()) return {};
  options.job_id = job_id_of(options.attach.front());
  options.place = std::ref(placement);
  const auto tell = [&](const tracer::Outcome&) {
    print(std::string(kProfiledRanks) + placement.traced_ranks().text() + "\n");
  };
  return tracer::run_session(options, {.epilogue = tell, .ends_with_input = true});
}

void add_profiled_ranks(NumberSet& ranks, const std::string& output) {
  for (const std::string_view line : split(output, '\n')) {
    if (!line.starts_with(kProfiledRanks)) continue;
    const NumberSet named = NumberSet::parse(line.substr(kProfiledRanks.size()));
    for (const auto& [first, last] : named.ranges()) ranks.insert(first, last);
  }
}

tracer::Outcome attach_across_hosts(const RunRequest& request, const mpi::Job& job,
                                    const std::vector<std::string>& arguments) {
  const tracer::RunOptions& options = request.options;
  const std::string& directory = options.record.directory;
  mpi::RemoteRun run{arguments, request.remote_shell};
  std::erase(run.arguments, "--");
  run.arguments.insert(run.arguments.end(), {"-q", "-o", std::filesystem::absolute(directory)});
  if (options.duration) {
    run.patience = options.delay + *options.duration + options.capture.helper_timeout;
  }
  const std::size_t hosts = job.remote.size() + (job.local.empty() ? 0 : 1);
  if (!options.quiet) {
    say("attaching on " + std::to_string(hosts) + (hosts == 1 ? " other host" : " hosts") +
        (options.duration ? "" : "; Ctrl-C ends it"));
  }

  NumberSet profiled;
  bool failed = false;
  for (const mpi::HostOutcome& host : mpi::run_on_hosts(job, run, say)) {
    add_profiled_ranks(profiled, host.output);
    failed = failed || host.failed;
  }
  say_what_is_missing(request.selection, profiled, job);
  if (!options.quiet && !profiled.empty()) {
    say("profiled " + mpi::describe_ranks(profiled) + "\n  next: hpcsample report " +
        printable(shell_quoted(directory)));
  }
  return {failed ? kOwnFailure : 0};
}

}  // namespace

tracer::Outcome attach(RunRequest& request, const std::vector<std::string>& arguments) {
  if (!request.host_part.empty()) return serve_host_part(request);
  say_notes(request);
  const mpi::Job job = mpi::discover_job(request.options.attach, say);
  request.options.job_id =
      job.slurm_job.empty() ? job_id_of(request.options.attach.front()) : job.slurm_job;
  std::string& directory = request.options.record.directory;
  if (directory.empty() && (request.live || !job.local.empty() || !job.remote.empty())) {
    directory = default_job_directory(request.options, job);
  }
  std::optional<tracer::LiveCompanion> live;
  if (request.live) live.emplace(directory);
  // The summary and the status line would be drawn over.
  const bool tells_next = request.live && !std::exchange(request.options.quiet, true);
  const tracer::Outcome outcome = job.remote.empty() ? attach_on_this_host(request, job)
                                                     : attach_across_hosts(request, job, arguments);
  live.reset();
  if (tells_next && outcome == tracer::Outcome{}) {
    say("next: hpcsample report " + printable(shell_quoted(directory)));
  }
  return outcome;
}

}  // namespace hpcsample::cli
