#pragma once

#include <mutex>

#include "tracer/mpi/environment.hpp"
#include "tracer/mpi/host_part.hpp"
#include "tracer/mpi/selection.hpp"
#include "tracer/options/options.hpp"

namespace hpcsample::mpi {

/// Gives each process of a run its rank, and leaves out those not selected. Thread-safe.
class Placement {
 public:
  struct Setup {
    Selection selection;
    /// Set when hpcsample runs as a rank. It holds for descendants that clear their variables.
    std::optional<int> own_rank;
    /// Set when the run starts above the ranks, at a launcher: what that one inherited.
    std::optional<Environment> outer;
    /// Ranks known from a launcher's table. They hold for these processes' descendants too.
    RankByPid listed;
    /// Whether to tell how to get the ranks that are out of sight, when hpcsample starts a
    /// launcher.
    bool advises = false;
  };

  Placement(Setup setup, Notify notify);

  tracer::ProcessPlacement operator()(const tracer::ProcessFacts& process);

  [[nodiscard]] cli::NumberSet traced_ranks() const;

  /// Call after the run: speaks up if a launcher ran but none of its ranks was ours to see.
  void explain_absent_ranks() const;

 private:
  [[nodiscard]] std::optional<int> rank_of(const tracer::ProcessFacts& process) const;
  [[nodiscard]] std::optional<int> listed_rank(pid_t pid) const;

  Setup setup_;
  Notify notify_;
  std::string fallback_launch_id_;
  mutable std::mutex mutex_;
  bool saw_rank_ = false;
  std::vector<std::string> launcher_command_;
  cli::NumberSet traced_ranks_;
};

/// `launcher_command` with hpcsample moved in front of the program that it starts.
std::string command_with_tracer_inside(const std::vector<std::string>& launcher_command);

}  // namespace hpcsample::mpi
