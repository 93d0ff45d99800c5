#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "output/format/resource.hpp"

namespace hpcsample::output {

/// What one thread, and perhaps its process, has used over time. Its size is bounded.
class UsageLog {
 public:
  UsageLog() = default;
  explicit UsageLog(std::uint64_t run_start) : table_(run_start) {}

  void count(Resource which, std::uint64_t amount, TimeSpan span);
  void count_sample(std::uint64_t time) { table_.add(kSampleSeries, 1, {time, time}); }
  void add(const ProcessUsage& usage);
  /// `call` points to static storage.
  void add_file_time(std::uint32_t node_id, std::string_view call, std::string_view file,
                     double seconds, TimeSpan span);

  /// For StoredHistory::usage.
  [[nodiscard]] std::string encode() const;

 private:
  /// The table's series are the resources, then these.
  static constexpr std::uint32_t kSampleSeries = kResourceCount;
  static constexpr std::uint32_t kFirstFileSeries = kSampleSeries + 1;

  struct TimedMemory {
    std::uint64_t time = 0;
    MemoryReading memory;
  };

  void add_memory(const TimedMemory& reading);

  SliceTable table_;
  ResourceCounts totals_{};
  bool has_process_ = false;
  std::uint32_t cpus_ = 0;
  std::uint64_t first_resident_ = 0;
  std::vector<TimedMemory> memory_;  // At most two for each slice that there can be.
  /// From node id, call and file to the series.
  std::map<std::tuple<std::uint32_t, std::string_view, std::string>, std::uint32_t, std::less<>>
      files_;
};

}  // namespace hpcsample::output
