#pragma once

#include <array>
#include <chrono>
#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "output/analysis/name_table.hpp"
#include "output/format/resource.hpp"
#include "output/format/time_slices.hpp"

/// What a Dataset knows about time and resources. timeline.hpp puts it all on one axis.
namespace hpcsample::report {

using output::Resource;

/// One value a slice, on a grid of its own. Empty if all are zero.
struct SlicedValues {
  output::SliceGrid grid;
  std::vector<float> values;
};

/// A call path that ran in slices in which its process's resident memory grew.
struct GrowthPath {
  std::vector<SiteId> path;  ///< Outermost first. It ends at the program's own code.
  double weight = 0;
};

struct GrowthPaths {
  std::vector<GrowthPath> heaviest;  ///< Heaviest first.
  double weight = 0;                 ///< Of all paths, also those that are not listed.
};

/// Wall time in system calls on one file, from one call path.
struct FileTime {
  TextId file{};             ///< Its path, or else "<pipe>", "<socket>" or "<other files>".
  TextId call{};             ///< "fsync"
  std::vector<SiteId> path;  ///< As in GrowthPath.
  double seconds = 0;
};

/// What one process image used, within the time window. --focus narrows only its call paths.
struct ProcessResources {
  std::uint64_t run_start = 0;  ///< In nanoseconds since the epoch; 0 if it has no time slices.
  /// False in older measurements, and if its first thread was not selected. Context switches and
  /// time without a CPU are those of the selected threads in any case.
  bool recorded = false;
  std::array<double, output::kResourceCount> totals{};  ///< By Resource; times are in seconds.
  std::array<SlicedValues, output::kResourceCount> over_time;
  double peak_resident = 0;   ///< In bytes.
  double first_resident = 0;  ///< Before the first slice.
  SlicedValues resident;      ///< At the end of each slice.
  std::uint32_t cpus = 0;     ///< That its threads may use between them; 0 if unknown.
  /// Samples that landed in a page fault, weighed in seconds: these touched the new memory.
  GrowthPaths faulting;
  /// All samples, weighed by the growth in their slice.
  GrowthPaths running;
  std::vector<FileTime> files;  ///< The longest first.

  [[nodiscard]] double operator[](Resource which) const { return totals[raw(which)]; }
};

/// Names kSlicesABlock slices of one function's time.
struct TimelineKey {
  /// The innermost one of the program's own, or the MPI or OpenMP call that it made.
  FunctionId function{};
  std::uint32_t metric = 0;
  ActivityKind activity = ActivityKind::kComputing;
  std::uint32_t level = 0;
  std::uint64_t block = 0;  ///< Counted from the epoch.

  friend auto operator<=>(const TimelineKey&, const TimelineKey&) = default;  // NOLINT
};

inline constexpr std::size_t kSlicesABlock = 32;

/// Summed over all threads.
using TimelineSums = std::map<TimelineKey, std::array<double, kSlicesABlock>>;

/// --from and --to, counted from the start of the run.
struct WindowRequest {
  std::optional<std::chrono::nanoseconds> from;
  std::optional<std::chrono::nanoseconds> to;
  std::optional<std::chrono::nanoseconds> last;  ///< In place of `from`: so long before the end.

  [[nodiscard]] bool is_set() const { return from || to || last; }
};

/// What --from and --to came to in one directory. In seconds from the start of its run.
struct UsedWindow {
  double from = 0;
  double to = 0;
  double run_length = 0;
  double slice_length = 0;
};

}  // namespace hpcsample::report
