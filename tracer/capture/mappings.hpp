#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace hpcsample::tracer {

/// Where a mapping lies and what it maps.
struct Extent {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint64_t offset = 0;
  dev_t device = 0;
  std::uint64_t inode = 0;

  [[nodiscard]] std::uint64_t size() const { return end - start; }
  [[nodiscard]] bool contains(std::uint64_t address) const { return address - start < size(); }

  friend bool operator==(const Extent&, const Extent&) = default;
};

struct Mapping {
  Extent extent;
  bool readable = false;
  bool executable = false;
  bool deleted = false;
  std::string path;  ///< Without the kernel's " (deleted)".
};

/// The text of /proc/PID/maps. Lines that make no sense are left out.
std::vector<Mapping> parse_mappings(std::string_view text);

/// Empty if the process is gone. Only one thread at a time may read through one descriptor.
/// It stops once it has `enough` bytes.
std::string read_mappings_text(int maps_fd, std::size_t enough = SIZE_MAX);

/// Anyone who may trace `task` can read this link; opening it takes privileges.
std::string link_to_file(pid_t task, const Extent& extent);

enum class QueryResult : std::uint8_t { kFound, kAbsent, kFailed };

/// These ask the kernel (Linux 6.11 and later) for one mapping, which is a thousand times cheaper
/// than reading them all. They do not ask for its build ID, for which the kernel reads the file.
QueryResult query_code_extent(int maps_fd, std::uint64_t address, Extent& extent);
/// The mapping at `address`, or else the next.
QueryResult query_mapping(int maps_fd, std::uint64_t address, Mapping& mapping);

}  // namespace hpcsample::tracer
