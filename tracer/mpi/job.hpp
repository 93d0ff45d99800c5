#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tracer/mpi/host_part.hpp"

namespace hpcsample::mpi {

/// The ranks that some running processes have launched. Empty for a program without any.
struct Job {
  RankByPid local;  ///< The topmost process of each rank on this host.
  std::vector<HostPart> remote;
  std::optional<int> size;
  std::string slurm_job;  ///< The allocation that it runs in, if any.
};

/// Finds the launchers at or below `pids`, and their ranks: by MPIR_proctable, or else by the
/// variables of descendants and the commands that started daemons on other hosts. Waits a while
/// for a table that is not filled yet.
Job discover_job(const std::vector<pid_t>& pids, const Notify& notify);

/// The host and daemon that a command such as `ssh -x node2 hydra_pmi_proxy ...` starts.
std::optional<HostPart> daemon_started_by(const std::vector<std::string>& command);

std::string this_host_name();
bool is_or_descends_from(pid_t pid, pid_t ancestor);

}  // namespace hpcsample::mpi
