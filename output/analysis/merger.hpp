#pragma once

#include <string>
#include <vector>

#include "output/analysis/balance_meter.hpp"
#include "output/analysis/dataset.hpp"
#include "output/analysis/history_meter.hpp"
#include "output/analysis/load.hpp"
#include "output/analysis/placed_profile.hpp"
#include "output/analysis/profile_files.hpp"
#include "output/analysis/site_namer.hpp"
#include "output/analysis/teams.hpp"

namespace hpcsample::report {

/// Adds profiles to a Dataset, one at a time and in the order of find_profiles().
class Merger {
 public:
  Merger(Dataset& data, output::NameResolver& resolver, const ProfileSelection& selection);

  /// Reads up to `trace_points` of its trace too. Throws Error, having added no value, if the
  /// profile makes no sense. It rewrites the paths of an OpenMP worker.
  void add(const ProfileFile& file, output::Profile& profile, bool is_launcher,
           std::size_t trace_points);
  /// Makes add() fill ThreadSummary::values.
  void keep_path_values() { path_values_ = 0; }
  /// For a thread that is not selected: it may have opened the regions of one that is.
  void pass_over(const ProfileFile& file, const output::Profile& profile);
  void finish();

 private:
  struct Quantum {
    double weighted = 0;
    double weight = 0;
  };

  std::vector<std::size_t> match_metrics(const ProfileFile& file, const output::Profile& profile);
  std::size_t note_process(const ProfileFile& file, const output::Profile& profile);
  void set_aside(ThreadSummary thread, const output::Profile& profile,
                 const std::vector<std::size_t>& metrics);
  void add_values(ThreadSummary& thread, const output::Profile& profile,
                  const PlacedProfile& placed, const std::vector<std::size_t>& metrics);
  void count_path_values(const ThreadSummary& thread);
  void drop_empty_paths();

  Dataset& data_;
  const ProfileSelection& selection_;
  SiteNamer namer_;
  Placer placer_;
  Teams teams_;
  ShareMeter share_meter_;
  HistoryMeter history_meter_{data_};
  std::vector<BalanceMeter> balances_;  ///< By metric.
  std::vector<Quantum> quanta_;         ///< By metric.
  std::string process_key_;
  std::vector<double> self_;
  std::optional<std::size_t> path_values_;  ///< How many the threads hold, if they are wanted.
};

}  // namespace hpcsample::report
