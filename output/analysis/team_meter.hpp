#pragma once

#include <map>
#include <optional>
#include <vector>

#include "output/analysis/parallel_summary.hpp"
#include "output/analysis/region_callers.hpp"

namespace hpcsample::report {

/// Works out one process's useful time, and what kept its OpenMP threads idle. It goes by wall
/// time, since a waiting thread first spins and then sleeps.
class TeamMeter {
 public:
  /// All vectors are indexed like the profile's nodes. The last two are empty for a thread that was
  /// never seen in the runtime.
  struct Thread {
    PlacedProfile placed;
    std::vector<double> wall;
    std::vector<RegionFrame> frames;
    std::vector<PathId> outer_openers;
    std::vector<bool> seen_early;  ///< Callers only: it was sampled before the runtime ever was.
  };
  /// Idle time, and the node of the merged tree that it is charged to.
  struct Charge {
    Node place = kNoNode;
    double idle = 0;
  };

  TeamMeter(const SiteNamer& namer, const NameTable& names) : namer_(namer), names_(names) {}

  /// The main thread, or another that calls the runtime.
  void add_caller(Thread thread);
  /// Its paths must have been grafted.
  void add_worker(const Thread& thread);
  ParallelUse finish(std::vector<Charge>& charges);

 private:
  /// All threads' time in the regions of one call path.
  struct Opening {
    double open = 0;
    double busy = 0;
    SourceLine opened_at;
    std::optional<FunctionId> function;  ///< That of the heaviest entry, which is at `place`.
    Node place = kNoNode;
    double entry_time = 0;
  };

  void add_regions(const Thread& thread, bool is_worker);
  void add_useful_time(const Thread& thread);
  [[nodiscard]] bool is_in_region(const Thread& thread, Node node) const;
  [[nodiscard]] double time_in_regions(const Thread& thread) const;
  void measure_mpi(const Thread& primary);
  /// The share of its time in the paths that it took early for which there was no team yet.
  [[nodiscard]] double share_before_team(const Thread& primary) const;
  void charge_serial_code(const Thread& primary, double workers, std::vector<Charge>& charges);
  void charge_regions(double team_size, std::vector<Charge>& charges);

  const SiteNamer& namer_;
  const NameTable& names_;
  std::vector<Thread> callers_;
  std::size_t workers_ = 0;
  double team_life_ = 0;  ///< That of the oldest worker.
  std::map<PathId, Opening> openings_;
  double unplaced_work_ = 0;  ///< Of workers, in regions whose caller is unknown.
  ParallelUse use_;
};

}  // namespace hpcsample::report
