#include "tracer/cli/stacks_command.hpp"

#include "fnbounds/base/text.hpp"
#include "tracer/arguments/messages.hpp"
#include "tracer/cli/common_options.hpp"
#include "tracer/cli/exit_status.hpp"
#include "tracer/mpi/remote.hpp"
#include "tracer/mpi/selection.hpp"
#include "tracer/stacks/gather.hpp"
#include "tracer/stacks/stack_json.hpp"
#include "tracer/stacks/stack_tree.hpp"

namespace hpcsample::cli {
namespace {

struct StacksRequest {
  std::vector<pid_t> pids;
  bool json = false;
  bool full = false;
  tracer::CaptureSettings capture;
  std::string remote_shell;
  std::string host_part;
};

struct JobStacks {
  std::vector<mpi::StackGroup> groups;
  std::vector<std::string> failed_hosts;
};

std::optional<StacksRequest> parse_stacks_request(const std::vector<std::string>& arguments) {
  StacksRequest request;
  Command command = {
      .name = "hpcsample stacks",
      .summary = "show where every thread and rank is right now",
      .usage = {"[options] PID..."},
      .description =
          "Takes one look at a process and its descendants, or at all ranks of the job that a "
          "launcher started, and prints their stacks as one tree. The smallest group comes first, "
          "so the odd one out is plain. It leaves no files, and the job goes on undisturbed.",
      .options = {{"--format",
                   "FORMAT",
                   "text (default) or json.",
                   [&](const std::string& v) { request.json = v == "json"; },
                   {"text", "json"}},
                  {"--full", "", "Also show start-up frames and those inside MPI calls.",
                   [&](const std::string&) { request.full = true; }},
                  python_option(request.capture),
                  remote_shell_option(request.remote_shell),
                  host_part_option(request.host_part)},
      .examples = {{"hpcsample stacks $(pgrep -n mpirun)", "Where is my MPI job stuck?"},
                   {"hpcsample stacks --format json 4242", "For a script."}},
      .sections = {{"Exit status",
                    {{"0", "The stacks were printed."},
                     {"125", "Nothing could be looked at, or one of the job's hosts failed."}}}}};
  command.add(helper_options(request.capture));
  const auto operands = parse_arguments(command, arguments);
  if (!operands) return std::nullopt;
  for (const std::string& word : *operands) {
    const pid_t pid = parse_integer<pid_t>(word).value_or(0);
    if (pid <= 0) throw Error("look at " + printable(shell_quoted(word)), "expected a process id");
    request.pids.push_back(pid);
  }
  if (request.pids.empty() && request.host_part.empty()) {
    throw Error("show stacks", "no process was named", "Usage: hpcsample stacks PID");
  }
  return request;
}

JobStacks look_across_hosts(const mpi::Job& job, const StacksRequest& request) {
  const auto timeout = std::chrono::ceil<std::chrono::milliseconds>(request.capture.helper_timeout);
  const mpi::RemoteRun run = {
      {"stacks", "--format", "json", "--full", "--helper-timeout",
       std::to_string(timeout.count()) + "ms", "--python", python_option_value(request.capture)},
      request.remote_shell,
      std::chrono::seconds(0)};
  JobStacks stacks;
  for (const mpi::HostOutcome& host : mpi::run_on_hosts(job, run, say)) {
    if (host.failed) {
      stacks.failed_hosts.push_back(host.host);
      continue;
    }
    try {
      for (mpi::StackGroup& group : mpi::stacks_from_json(host.output)) {
        stacks.groups.push_back(std::move(group));
      }
    } catch (const Error& error) {
      say("host " + host.host + " failed: " + error.what());
      stacks.failed_hosts.push_back(host.host);
    }
  }
  return stacks;
}

JobStacks gather_stacks(const StacksRequest& request) {
  if (!request.host_part.empty()) {
    return {
        mpi::look_at(mpi::ranks_of_host_part(request.host_part, say), {}, request.capture, say)};
  }
  const mpi::Job job = mpi::discover_job(request.pids, say);
  JobStacks stacks = job.remote.empty()
                         ? JobStacks{mpi::look_at(job.local, request.pids, request.capture, say)}
                         : look_across_hosts(job, request);
  NumberSet seen;
  for (const mpi::StackGroup& group : stacks.groups) {
    for (const mpi::ThreadIdentity& thread : group.threads) {
      if (thread.rank) seen.insert(*thread.rank);
    }
  }
  const NumberSet missing = mpi::Selection{}.missing(seen, job.size.value_or(0));
  if (!missing.empty()) say("not shown: " + mpi::describe_ranks(missing));
  return stacks;
}

}  // namespace

int run_stacks_command(const std::vector<std::string>& arguments) {
  const auto request = parse_stacks_request(arguments);
  if (!request) return 0;
  JobStacks stacks = gather_stacks(*request);
  if (!request->full) {
    for (mpi::StackGroup& group : stacks.groups) mpi::keep_essentials(group);
  }
  const auto groups = mpi::merge_groups(std::move(stacks.groups));
  print(request->json ? mpi::stacks_as_json(groups, stacks.failed_hosts)
                      : mpi::stacks_as_tree(groups, request->full));
  return stacks.failed_hosts.empty() ? 0 : kOwnFailure;
}

}  // namespace hpcsample::cli
