#include "tracer/mpi/job.hpp"

#include <sys/utsname.h>

#include <algorithm>
#include <array>
#include <chrono>

#include "fnbounds/base/text.hpp"
#include "tracer/events/event_loop.hpp"
#include "tracer/mpi/environment.hpp"
#include "tracer/mpi/proctable.hpp"
#include "tracer/proc/procfs.hpp"

namespace hpcsample::mpi {
namespace {

using namespace std::chrono_literals;

bool is_this_host(std::string_view host) {
  const std::string own = this_host_name();
  const auto is_short_for = [](std::string_view name, std::string_view full) {
    return name == full.substr(0, full.find('.'));
  };
  return host == own || host == "localhost" || is_short_for(host, own) || is_short_for(own, host);
}

std::optional<int> world_size_of(const RankByPid& ranks) {
  if (ranks.empty()) return std::nullopt;
  return Environment(tracer::read_environment(ranks.begin()->first)).world_size();
}

class Discovery {
 public:
  explicit Discovery(const Notify& notify) : notify_(notify) {}

  void search(pid_t top) {
    const RankByPid ranks = ranks_below(top);
    job_.local.insert(ranks.begin(), ranks.end());
    std::vector<pid_t> waiting = {top};
    while (!waiting.empty()) {
      const pid_t pid = waiting.back();
      waiting.pop_back();
      if (job_.local.contains(pid) || take_launcher(pid)) continue;
      for (const pid_t child : tracer::list_children(pid)) waiting.push_back(child);
    }
  }

  Job finish() {
    if (!job_.size) job_.size = world_size_of(job_.local);
    for (auto& [host, part] : parts_) {
      part.host = host;
      job_.remote.push_back(std::move(part));
    }
    return std::move(job_);
  }

 private:
  /// False if `pid` is no launcher.
  bool take_launcher(pid_t pid) {
    const auto reader = ProctableReader::find(pid);
    if (!reader && !is_launcher(tracer::read_executable(pid))) return false;
    const Proctable table = reader ? await_table(*reader, pid) : Proctable{};
    job_.slurm_job = table.slurm_job.empty()
                         ? Environment(tracer::read_environment(pid)).get("SLURM_JOB_ID")
                         : table.slurm_job;
    if (!table.ranks.empty()) {
      take_table(table, pid);
      return true;
    }
    if (!table.fault.empty()) {
      notify_("ignoring the MPIR_proctable of process " + std::to_string(pid) + ": " + table.fault);
    }
    job_.local.merge(ranks_below(pid));
    for (const pid_t helper : tracer::list_descendants(pid)) take_daemons_of(helper);
    return true;
  }

  /// A table is filled once all ranks have called MPI_Init, and looks faulty while it is written.
  Proctable await_table(const ProctableReader& reader, pid_t launcher) const {
    const auto start = std::chrono::steady_clock::now();
    tracer::EventLoop idle;
    for (bool told = false;; idle.run(std::chrono::steady_clock::now() + 20ms)) {
      Proctable table = reader.read();
      if (!table.ranks.empty()) return table;
      const RankByPid visible = ranks_below(launcher);
      if (std::ssize(visible) >= world_size_of(visible).value_or(1)) return table;
      const auto waited = std::chrono::steady_clock::now() - start;
      const auto status = tracer::read_status(launcher);
      if (waited > (table.fault.empty() ? 10s : 2s) || !status || status->is_dead()) return table;
      if (waited > 500ms && table.fault.empty() && !std::exchange(told, true)) {
        notify_("waiting up to 10 s for process " + std::to_string(launcher) +
                " to list its ranks");
      }
    }
  }

  void take_table(const Proctable& table, pid_t launcher) {
    job_.size = static_cast<int>(table.ranks.size());
    const RankByPid visible = ranks_below(launcher);
    HostPart here;
    for (int rank = 0; rank < *job_.size; ++rank) {
      const auto& [host, pid] = table.ranks[rank];
      const auto seen = visible.find(pid);
      const bool is_visible = seen != visible.end() && seen->second == rank;
      if (!is_visible && !is_this_host(host)) {
        parts_[host].ranks[pid] = rank;
      } else if (is_or_descends_from(pid, launcher) || !tracer::read_status(pid) ||
                 Environment(tracer::read_environment(pid)).rank() == rank) {
        here.ranks[pid] = rank;
      } else {
        notify_("ignoring process " + std::to_string(pid) + ": the launcher lists it as rank " +
                std::to_string(rank) + ", but it is not part of the job");
      }
    }
    for (const auto& [pid, rank] : find_rank_processes(here, notify_)) job_.local[pid] = rank;
  }

  /// `helper` may be the ssh or srun through which a launcher started its daemons.
  void take_daemons_of(pid_t helper) {
    if (job_.local.contains(helper) || !ranks_below(helper).empty()) return;
    const auto daemon = daemon_started_by(tracer::read_arguments(helper));
    if (!daemon) return;
    if (base_name(tracer::read_executable(helper)) == "srun") {
      const auto reader = ProctableReader::find(helper);
      for (const auto& [host, pid] :
           reader ? reader->read().ranks : std::vector<ProctableEntry>{}) {
        take_daemon({.host = host, .daemons = {pid}, .daemon_mark = daemon->daemon_mark});
      }
    } else if (is_host_name(daemon->host)) {
      take_daemon(*daemon);
    }
  }

  void take_daemon(const HostPart& daemon) {
    if (is_this_host(daemon.host)) {
      job_.local.merge(find_rank_processes(daemon, notify_));
    } else {
      parts_[daemon.host] = daemon;
    }
  }

  const Notify& notify_;
  Job job_;
  std::map<std::string, HostPart> parts_;
};

}  // namespace

Job discover_job(const std::vector<pid_t>& pids, const Notify& notify) {
  Discovery discovery(notify);
  for (const pid_t pid : pids) discovery.search(pid);
  return discovery.finish();
}

std::optional<HostPart> daemon_started_by(const std::vector<std::string>& command) {
  constexpr std::array<std::string_view, 4> kMarks = {"--control-port", "--upstream-port",
                                                      "ess_base_jobid", "ess_base_nspace"};
  // The remote command comes quoted for a shell, in one word or many, perhaps after assignments.
  std::optional<HostPart> part;
  bool saw_daemon = false;
  std::string_view previous;
  for (std::size_t i = 1; i < command.size(); ++i) {
    const auto words = split(command[i], ' ');
    for (std::string_view word : words) {
      if (word.size() > 1 && word.starts_with('"') && word.ends_with('"')) {
        word = word.substr(1, word.size() - 2);
      }
      saw_daemon = saw_daemon || is_daemon(word);
      if (!part && (saw_daemon || words.size() > 1)) part = HostPart{.host = command[i - 1]};
      if (saw_daemon && std::find(kMarks.begin(), kMarks.end(), previous) != kMarks.end()) {
        part->daemon_mark = word;
        return part;
      }
      previous = word;
    }
  }
  return std::nullopt;
}

std::string this_host_name() {
  utsname names{};
  uname(&names);
  return names.nodename;
}

bool is_or_descends_from(pid_t pid, pid_t ancestor) {
  for (auto status = tracer::read_status(pid); status;
       status = tracer::read_status(status->parent)) {
    if (status->process == ancestor) return true;
  }
  return false;
}

}  // namespace hpcsample::mpi
