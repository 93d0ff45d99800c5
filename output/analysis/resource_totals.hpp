#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "output/analysis/dataset.hpp"

namespace hpcsample::report {

/// Both indexed by Resource. The keys appear in CSV and JSON: add to them, never rename.
inline constexpr std::array<std::string_view, output::kResourceCount> kResourceKeys = {
    "minor_faults", "major_faults",  "read_calls",       "read_bytes",
    "write_calls",  "written_bytes", "context_switches", "without_cpu_seconds"};
inline constexpr std::array<std::string_view, output::kResourceCount> kResourceLabels = {
    "minor page faults", "major page faults", "read calls",       "bytes read",
    "write calls",       "bytes written",     "context switches", "time without a CPU"};

/// "512 B", "1.50 MiB"
std::string bytes_text(double bytes);
/// In the unit that suits the resource.
std::string resource_text(Resource which, double amount);

/// Indices into Dataset::processes of those that have resources.
std::vector<std::size_t> processes_with_resources(const Dataset& data);
/// For when there is none.
std::string why_no_resources(const Dataset& data);

/// The sum of all rises of a process's resident memory from one slice to the next.
double resident_growth(const ProcessResources& resources);

struct GrowthShare {
  std::vector<SiteId> path;
  double share = 0;  ///< From 0 to 1.
};

/// The paths of all processes, the largest first, with each process weighed by its growth. Paths
/// that differ only in their lines count as one, and have the heaviest ones.
std::vector<GrowthShare> growth_by_path(const Dataset& data, GrowthPaths ProcessResources::*which);

/// Summed over processes, the longest first.
std::vector<FileTime> time_by_file(const Dataset& data);

}  // namespace hpcsample::report
