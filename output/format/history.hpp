#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "output/format/profile.hpp"
#include "output/format/resource.hpp"

/// When a profile's values arose, and what its thread and process used meanwhile. Slices hold only
/// shares of totals that are stored in full, so windows always add up to the whole run.
/// docs/formats.md describes the text.
namespace hpcsample::output {

struct MemoryInSlice {
  std::uint32_t slice = 0;
  MemoryReading memory;  ///< `resident` is the last reading in the slice.
};

/// The values of one node of a tree, by slice.
struct NodeSlices {
  std::uint32_t id = 0;
  /// Equal for the sampled addresses of one function in one call path.
  std::pair<std::uint32_t, LinkAddr> context;
  std::vector<SliceParts> metrics;
  SliceParts fault_seconds;
};

/// A word for StoredHistory::slices. To stay within `room` bytes, addresses of one context whose
/// values arose at much the same times share their slices.
std::string encode_slices(SliceGrid grid, std::vector<NodeSlices> nodes, std::size_t room);

struct FileSlices {
  std::uint32_t node_id = 0;
  std::string_view call;
  std::string_view file;
  SliceParts seconds;
};

struct UsageSlices {
  std::uint64_t run_start = 0;
  SliceGrid grid;
  ResourceCounts totals{};
  std::array<SliceParts, kResourceCount> counts;
  SliceParts samples;
  bool has_process = false;  ///< Otherwise there are only the counts of the thread itself.
  std::uint32_t cpus = 0;
  std::uint64_t first_resident = 0;
  std::vector<MemoryInSlice> memory;  ///< In order of slice.
  std::vector<FileSlices> files;
};

/// The word for StoredHistory::usage.
std::string encode_usage(const UsageSlices& usage);

/// How a value is shared out over time. The amounts add up to 1.
struct SliceShares {
  SliceGrid grid;
  SliceParts parts;
};

struct SlicedValue {
  std::uint32_t node = 0;  ///< Index into Profile::nodes.
  std::uint32_t metric = 0;
  double value = 0;
  std::uint32_t series = 0;  ///< Index into History::series.
};

struct SlicedFile {
  SlicedValue seconds;
  std::string call;
  std::string file;
};

struct ProcessHistory {
  std::uint32_t cpus = 0;
  std::uint64_t first_resident = 0;
  SliceGrid grid;
  std::vector<MemoryInSlice> memory;
};

/// All of it lies within the profile's window, if that is set.
struct History {
  std::uint64_t run_start = 0;  ///< When its sampler began to record. 0 if there is no history.
  std::vector<SliceShares> series;
  std::vector<SlicedValue> values;  ///< They add up to Profile::values.
  std::vector<SlicedValue> fault_seconds;
  std::array<SlicedValue, kResourceCount> counts{};  ///< `series` is valid where there is a value.
  std::vector<SlicedFile> files;
  std::optional<ProcessHistory> process;  ///< In one profile of each process image.
};

/// Empty if the profile has none that this release can read.
History read_history(const Profile& profile);
/// Only History::run_start, which costs next to nothing.
std::uint64_t read_run_start(const Profile& profile);

/// Leaves in the profile what arose within `window`. False, with nothing changed, if it has no
/// history.
bool narrow_to(Profile& profile, TimeSpan window);

}  // namespace hpcsample::output
