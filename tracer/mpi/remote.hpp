#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "tracer/mpi/job.hpp"

namespace hpcsample::mpi {

struct RemoteRun {
  std::vector<std::string> arguments;  ///< hpcsample's; each host's `--host-part` is appended.
  std::string shell;                   ///< Run as SHELL HOST WORD...; empty: srun or ssh.
  /// When to tell those still running to end. They get a further half minute to write their data.
  std::optional<std::chrono::nanoseconds> patience;
};

struct HostOutcome {
  std::string host;
  std::string output;
  bool failed = false;
};

/// Runs one hpcsample on each host of `job`, all at once, until they have ended. SIGINT, SIGTERM
/// and SIGHUP tell them to end; a second one gives up on them. Their messages, and every failure,
/// go to `notify` under the host's name.
///
/// "End" is said by closing their standard input, which works through any remote shell, and even
/// if this process is killed.
std::vector<HostOutcome> run_on_hosts(const Job& job, const RemoteRun& run, const Notify& notify);

}  // namespace hpcsample::mpi
