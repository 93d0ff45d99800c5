#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "output/format/profile.hpp"

namespace hpcsample::output {

enum class MetricKind : std::uint8_t { kTime, kCounter };

struct MetricSpec {
  std::string name;                     ///< "CPUTIME", "REALTIME", or a counter as it was typed.
  MetricKind kind = MetricKind::kTime;  ///< Times are given in seconds, counters in events.
  std::string description;
  bool by_frequency = false;
  double requested_hertz = 0;  ///< 0 for a counter with a fixed period.
};

struct RecordSettings {
  std::string directory;  ///< Empty: hpcrun's default name.
  FileVersion version = FileVersion::k4;
  bool trace = false;
  bool retain_recursion = false;
  bool merge_threads = true;
  bool log_to_stderr = false;
  bool pack = false;  ///< Into the host's pack, in place of a file for each thread.
  std::uint64_t memory_limit = std::uint64_t{1} << 30;
  int job_ranks = 1;  ///< How many samplers may share the directory.
};

}  // namespace hpcsample::output
