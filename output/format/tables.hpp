#pragma once

#include <vector>

#include "output/format/bytes.hpp"
#include "output/format/profile.hpp"

/// The parts that both versions share: the header, the load map and the metric table.
namespace hpcsample::output {

void write_header(ByteWriter& out, const Profile& profile, std::string_view waits);
/// Returns the text for decode_extras().
std::string_view read_header(ByteReader& in, Profile& profile);

void write_load_map(ByteWriter& out, const Profile& profile);

/// From a file's module ids to Profile::modules.
class ModuleIndex {
 public:
  /// Reads a load map, and adds to `modules` what an earlier epoch has not.
  ModuleIndex(ByteReader& in, std::vector<ModuleEntry>& modules);
  /// Throws Malformed.
  [[nodiscard]] std::uint16_t at(std::uint16_t id) const;

 private:
  std::vector<std::pair<std::uint16_t, std::uint16_t>> index_by_id_;  // Sorted.
};

void write_metric_table(ByteWriter& out, const Profile& profile);
/// The eight bytes that stand for a value.
std::uint64_t encode_value(double value, const Metric& metric, FileVersion version);

struct StoredMetric {
  std::uint32_t index = 0;  ///< Into Profile::metrics.
  bool is_real = true;
  double period = 1;
  double per_unit = 1;  ///< 1e6 for microseconds.

  /// Throws Malformed.
  [[nodiscard]] double decode(std::uint64_t bits) const;
};

/// Adds to `metrics` what an earlier epoch has not.
std::vector<StoredMetric> read_metric_table(ByteReader& in, std::vector<Metric>& metrics);

}  // namespace hpcsample::output
