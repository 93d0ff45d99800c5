#include "tracer/mpi/host_part.hpp"

#include <algorithm>
#include <filesystem>

#include "fnbounds/base/file.hpp"
#include "fnbounds/base/text.hpp"
#include "tracer/mpi/environment.hpp"
#include "tracer/mpi/selection.hpp"
#include "tracer/proc/procfs.hpp"

namespace hpcsample::mpi {
namespace {

/// Intel MPI's proxy replaces the program that was told the port, and keeps only the connection.
bool has_upstream_port(pid_t proxy, const std::string& port) {
  const Environment environment(tracer::read_environment(proxy));
  const auto fd = parse_integer<unsigned>(environment.get("HYDRA_BSTRAP_UPSTREAM_FD"));
  const auto wanted = parse_integer<unsigned>(port);
  if (!fd || !wanted) return false;
  const auto socket = read_link(tracer::proc_path(proxy, "fd/" + std::to_string(*fd)));
  for (const char* name : {"net/tcp", "net/tcp6"}) {
    constexpr std::size_t kPeerField = 2;
    constexpr std::size_t kInodeField = 9;
    const std::string table = read_file(tracer::proc_path(proxy, name)).value_or("");
    for (const std::string_view line : split(table, '\n')) {
      const std::vector<std::string_view> fields = split(line, ' ');
      if (fields.size() > kInodeField &&
          socket == "socket:[" + std::string(fields[kInodeField]) + "]") {
        const std::string_view peer = fields[kPeerField];
        return parse_integer<unsigned>(peer.substr(peer.find(':') + 1), 16) == wanted;
      }
    }
  }
  return false;
}

std::vector<pid_t> daemons_marked(const std::string& mark) {
  std::vector<pid_t> daemons;
  const auto this_host = read_link("/proc/self/ns/uts");
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
    const auto pid = parse_integer<pid_t>(entry.path().filename().native());
    if (!pid || !is_launcher(tracer::read_executable(*pid))) continue;
    const auto arguments = tracer::read_arguments(*pid);
    if ((std::count(arguments.begin(), arguments.end(), mark) > 0 ||
         has_upstream_port(*pid, mark)) &&
        read_link(tracer::proc_path(*pid, "ns/uts")) == this_host) {
      daemons.push_back(*pid);
    }
  }
  return daemons;
}

bool could_be_rank(pid_t pid, int rank) {
  const auto status = tracer::read_status(pid);
  if (!status || status->kernel_thread || status->process != pid || pid == getpid()) return false;
  return Environment(tracer::read_environment(pid)).rank().value_or(rank) == rank;
}

}  // namespace

std::string encode(const HostPart& part) {
  std::string word = "v1";
  for (const auto& [pid, rank] : part.ranks) {
    word += ",r" + std::to_string(pid) + ":" + std::to_string(rank);
  }
  for (const pid_t pid : part.daemons) word += ",d" + std::to_string(pid);
  return part.daemon_mark.empty() ? word : word + ",m" + part.daemon_mark;
}

HostPart decode_host_part(std::string_view word) {
  const auto malformed = [&] {
    return Error("understand " + printable(word), "it comes from another version of hpcsample",
                 "Use the same version on all hosts.");
  };
  const auto number = [&](std::string_view text) {
    const auto value = parse_integer<int>(text);
    if (!value || *value < 0) throw malformed();
    return *value;
  };
  if (!word.starts_with("v1,")) throw malformed();
  HostPart part;
  for (const std::string_view item : split(word.substr(3), ',')) {
    const std::string_view rest = item.substr(1);
    const std::size_t colon = rest.find(':');
    if (item.front() == 'r' && colon != std::string_view::npos) {
      part.ranks[number(rest.substr(0, colon))] = number(rest.substr(colon + 1));
    } else if (item.front() == 'd') {
      part.daemons.push_back(number(rest));
    } else if (item.front() == 'm') {
      part.daemon_mark = rest;
    } else {
      throw malformed();
    }
  }
  return part;
}

RankByPid ranks_below(pid_t ancestor) {
  RankByPid ranks;
  // Each process with the launcher nearest above it.
  std::vector<std::pair<pid_t, pid_t>> waiting = {{ancestor, ancestor}};
  while (!waiting.empty()) {
    const auto [parent, launcher] = waiting.back();
    waiting.pop_back();
    const Environment inherited(tracer::read_environment(launcher));
    for (const pid_t child : tracer::list_children(parent)) {
      const Environment environment(tracer::read_environment(child));
      if (is_launcher(tracer::read_executable(child))) {
        waiting.emplace_back(child, child);
      } else if (environment.rank() && !environment.inherits_rank_from(inherited)) {
        ranks[child] = *environment.rank();
      } else {
        waiting.emplace_back(child, launcher);
      }
    }
  }
  return ranks;
}

RankByPid find_rank_processes(const HostPart& part, const Notify& notify) {
  RankByPid found;
  cli::NumberSet gone;
  for (const auto& [pid, rank] : part.ranks) {
    if (could_be_rank(pid, rank)) {
      found[pid] = rank;
    } else {
      gone.insert(rank);
    }
  }
  if (!gone.empty()) notify("no longer running: " + describe_ranks(gone));
  for (const pid_t daemon : part.daemons) found.merge(ranks_below(daemon));
  if (!part.daemon_mark.empty()) {
    for (const pid_t daemon : daemons_marked(part.daemon_mark)) found.merge(ranks_below(daemon));
  }
  return found;
}

RankByPid ranks_of_host_part(std::string_view word, const Notify& notify) {
  RankByPid ranks = find_rank_processes(decode_host_part(word), notify);
  if (ranks.empty()) throw Error("find the job's ranks", "none of them runs on this host");
  return ranks;
}

}  // namespace hpcsample::mpi
