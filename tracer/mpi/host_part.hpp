#pragma once

#include <sys/types.h>

#include <map>
#include <string>
#include <vector>

#include "fnbounds/base/error.hpp"

namespace hpcsample::mpi {

using RankByPid = std::map<pid_t, int>;

/// What a launcher tells about the part of its job that runs on one host.
struct HostPart {
  std::string host;            ///< Empty: this one.
  RankByPid ranks;             ///< Known ranks. Each holds for the process's descendants too.
  std::vector<pid_t> daemons;  ///< Processes whose descendants are ranks, by their variables.
  std::string daemon_mark;     ///< An argument by which to find such a daemon.
};

/// As one word of a command line, without the host.
std::string encode(const HostPart& part);
/// Throws Error.
HostPart decode_host_part(std::string_view word);

/// On the part's own host: the topmost live process of each rank. `notify` hears of those listed
/// that are gone, or that are evidently something else.
RankByPid find_rank_processes(const HostPart& part, const Notify& notify);

/// The same for an encoded part. Throws Error if none of its ranks runs.
RankByPid ranks_of_host_part(std::string_view word, const Notify& notify);

/// The topmost processes below `ancestor` that were given a rank of their own.
RankByPid ranks_below(pid_t ancestor);

}  // namespace hpcsample::mpi
