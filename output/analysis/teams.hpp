#pragma once

#include <optional>
#include <string>
#include <vector>

#include "output/analysis/dataset.hpp"
#include "output/analysis/load.hpp"
#include "output/analysis/profile_files.hpp"
#include "output/analysis/team_meter.hpp"
#include "output/analysis/worker_graft.hpp"

namespace hpcsample::report {

/// Follows the OpenMP teams of each process while its profiles are merged: puts the workers' time
/// under the code that opened their regions, and fills in ProcessSummary::parallel. A primary
/// thread has to come before its workers.
class Teams {
 public:
  Teams(Dataset& data, SiteNamer& namer, Placer& placer, const ProfileSelection& selection)
      : data_(data), namer_(namer), placer_(placer), selection_(selection) {}

  /// For every profile, also one that is left out. True for the worker of a team that matters to
  /// the program, and which therefore stays in the report however idle it was.
  bool meet(const ProfileFile& file, const output::Profile& profile, const PlacedProfile& placed);
  /// Next, for a profile that stays. It rewrites a worker's, and has the Placer place it again.
  /// Profiles of a process that meet() has not seen are left alone.
  void add(const ProfileFile& file, output::Profile& profile, const PlacedProfile& placed,
           std::size_t process);
  /// Whether the thread that was added last was ever seen in the runtime.
  [[nodiscard]] bool is_in_team() const { return in_team_; }
  /// load_trace() for the profile that was added last.
  [[nodiscard]] std::vector<TracePoint> trace_of(const ProfileFile& file,
                                                 const output::Profile& profile,
                                                 const PlacedProfile& placed,
                                                 std::size_t most_points) const;
  /// After the last profile. Adds the metric kOpenMpIdle if the selection asks for it.
  void finish();

 private:
  struct Process {
    Process(std::string name, const SiteNamer& namer, const NameTable& names)
        : key(std::move(name)), callers(namer, names), meter(namer, names) {}

    std::string key;
    RegionCallers callers;
    RegionTimeline timeline;
    TeamMeter meter;
    std::optional<std::size_t> index;  ///< In Dataset::processes, once a thread has been added.
    std::size_t first_thread = 0;      ///< In Dataset::threads.
    std::size_t primaries = 0;
    bool team_matters = false;
    std::vector<EstimatedRegion> estimates;
  };
  /// What meet() found out, by node. Without a frame in the runtime, all are empty.
  struct Met {
    std::vector<double> times;
    std::vector<RegionFrame> frames;
    std::vector<bool> in_pool;
    std::vector<PathId> outer_openers;
  };

  void meet_caller(Process& process, const ProfileFile& file, const output::Profile& profile,
                   const PlacedProfile& placed);
  void add_worker(Process& process, const ProfileFile& file, output::Profile& profile,
                  const PlacedProfile& placed);
  void end_process();
  const GraftLabels& labels();

  Dataset& data_;
  SiteNamer& namer_;
  Placer& placer_;
  const ProfileSelection& selection_;
  std::optional<GraftLabels> labels_;
  std::optional<Process> process_;
  Met met_;
  bool in_team_ = false;
  std::optional<WorkerGraft> graft_;  ///< Of the profile that was added last, if it was rewritten.
  output::Profile measured_;          ///< That profile as it was, to read its trace by.
  std::vector<double> idle_by_place_;
  std::vector<std::pair<std::size_t, double>> idle_by_thread_;
};

}  // namespace hpcsample::report
