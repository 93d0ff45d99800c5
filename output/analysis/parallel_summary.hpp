#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "output/analysis/name_table.hpp"

/// How well ranks and OpenMP threads were used. All times are seconds of wall time.
namespace hpcsample::report {

/// The metric that charges idle OpenMP threads to what kept them idle.
inline constexpr std::string_view kOpenMpIdle = "OMP_IDLE";

/// Code that a team's primary thread runs outside parallel regions.
struct SerialCode {
  FunctionId function{};  ///< The outermost one that opens no region, if there is one.
  SourceLine source;      ///< Its line with most time.
  double idle = 0;        ///< Summed over the workers.
  double gain = 0;        ///< The elapsed time saved if the team shared this work.
  /// An estimate of the part of `idle` that lay before the workers were created: start-up.
  double before_team = 0;
};

struct ParallelRegion {
  FunctionId function{};
  SourceLine opened_at;
  double thread_time = 0;  ///< The time that it was open, times the team's size.
  double idle = 0;         ///< The part of that spent in the runtime, but for lock waits.
  double gain = 0;         ///< The elapsed time saved if no thread were idle in it.
};

/// A region whose workers' time was divided among callers, or given to one, by estimate.
struct EstimatedRegion {
  FunctionId function{};
  double work = 0;  ///< In the profile's wall time, or else its first metric.
};

/// One process's figures. Its threads are the main one and those of its OpenMP teams.
struct ParallelUse {
  std::uint32_t threads = 0;  ///< 0 if nothing is known, as under --focus or without REALTIME.
  double elapsed = 0;         ///< Without MPI_Init and MPI_Finalize.
  double in_mpi = 0;          ///< Of the primary thread, with those two calls.
  double outside_mpi = 0;
  double useful = 0;  ///< Outside MPI and the OpenMP runtime, summed over the threads.
  double most_useful = 0;
  double idle_in_serial_code = 0;
  double idle_in_regions = 0;
  double idle_during_mpi = 0;
  std::vector<SerialCode> serial;       ///< The largest few.
  std::vector<ParallelRegion> regions;  ///< The few with most idle time.
  std::vector<EstimatedRegion> estimates;
};

/// The efficiencies of the POP centre of excellence, where 1 is ideal.
struct Efficiency {
  double parallel = 0;  ///< The product of the other two.
  double load_balance = 0;
  double communication = 0;
};

/// The whole run's figures.
struct ParallelSummary {
  std::optional<Efficiency> mpi;     ///< With at least two ranks.
  std::optional<Efficiency> openmp;  ///< With a team.
  std::optional<Efficiency> total;   ///< With either.
  double window = 0;                 ///< The elapsed time that these are about.
  std::size_t ranks = 0;             ///< 1 for a program without MPI.
  std::size_t threads = 0;

  std::size_t teams = 0;      ///< Processes with OpenMP workers.
  std::size_t team_size = 0;  ///< Of the largest.
  double team_time = 0;       ///< Their elapsed time, times their threads.
  double idle_in_serial_code = 0;
  double idle_in_regions = 0;
  double idle_during_mpi = 0;  ///< While the primary thread is in MPI, outside regions.
  /// Most idle time first. Gains are means over the ranks.
  std::vector<SerialCode> serial;
  std::vector<ParallelRegion> regions;
  std::vector<EstimatedRegion> estimates;  ///< Largest first.
};

}  // namespace hpcsample::report
