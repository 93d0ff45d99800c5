#pragma once

#include <span>
#include <vector>

#include "output/analysis/dataset.hpp"
#include "output/analysis/placed_profile.hpp"
#include "output/format/history.hpp"

namespace hpcsample::report {

/// Adds profiles' slices of time to Dataset::timeline, and their resources to their processes.
class HistoryMeter {
 public:
  explicit HistoryMeter(Dataset& data) : data_(data) {}

  /// `metrics` has the Dataset's index of each of the profile's metrics. A process's threads come
  /// in order. The result lives until the next call.
  const output::History& add(ThreadSummary& thread, const output::Profile& profile,
                             const PlacedProfile& placed, std::span<const std::size_t> metrics);

 private:
  /// The frame of Dataset::lines by which a user knows the time at a node.
  struct Owner {
    Node node = kRoot;
    ActivityKind activity = ActivityKind::kComputing;
  };

  Node owner_of(Node node);
  void add_to_timeline(const PlacedProfile& placed, std::span<const std::size_t> metrics);
  void add_counts(ThreadSummary& thread, const output::Profile& profile);
  void add_growth(ProcessResources& resources, const output::Profile& profile,
                  const PlacedProfile& placed);
  void add_files(ProcessResources& resources, const PlacedProfile& placed, std::size_t most);

  Dataset& data_;
  output::History history_;
  std::vector<Owner> owners_{1};  // By node of Dataset::lines.
};

}  // namespace hpcsample::report
