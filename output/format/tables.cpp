#include "output/format/tables.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "fnbounds/base/text.hpp"
#include "output/format/extras.hpp"
#include "output/format/layout.hpp"

namespace hpcsample::output {
namespace {

constexpr std::size_t kMaxTableEntries = 65535;
constexpr std::size_t kSmallestMetricSize = 60;
constexpr std::size_t kSmallestModuleSize = 14;
constexpr std::uint8_t kIntegerFormat = 1;
constexpr std::uint8_t kRealFormat = 2;

std::string host_id_text(std::uint32_t id) {
  std::array<char, 8> text;
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), id, 16).ptr};
}

FileVersion read_version(ByteReader& in) {
  const std::string_view version = in.take(5);
  if (version == "04.00") return FileVersion::k4;
  if (version == "02.00") return FileVersion::k2;
  if (version == "03.00") {
    throw Malformed(
        "it has format 03.00 (HPCToolkit 2020.08 to 2022.05), and only 02.00 and "
        "04.00 can be read");
  }
  throw Malformed("it has format " + printable(version) + ", and only 02.00 and 04.00 can be read");
}

void read_header_pair(std::string_view name, std::string_view value, Profile& profile) {
  const auto time = [&] {
    return parse_integer<std::uint64_t>(value).value_or(0) *
           layout::nanoseconds_per_tick(profile.version);
  };
  if (name == "program-name") profile.program_name = value;
  if (name == "program-path") profile.program_path = value;
  if (name == "env-path") profile.search_path = value;
  if (name == "job-id") profile.job_id = value;
  if (name == "thread-id") profile.thread = parse_integer<std::uint32_t>(value).value_or(0);
  if (name == "host-id") profile.host_id = parse_integer<std::uint32_t>(value, 16).value_or(0);
  if (name == "process-id") profile.pid = parse_integer<std::uint32_t>(value).value_or(0);
  if (name == "trace-min-time") profile.trace_begin = time();
  if (name == "trace-max-time") profile.trace_end = time();
  if (name == "mpi-rank" && profile.version == FileVersion::k2) {
    profile.rank = std::max(0, parse_integer<int>(value).value_or(0));
  }
}

bool stored_as_integer(const Metric& metric, FileVersion version) {
  return metric.is_time && version == FileVersion::k2;
}

bool remove_unit(std::string& name, std::string_view unit) {
  if (!name.ends_with(unit)) return false;
  name.resize(name.size() - unit.size());
  return true;
}

Metric read_metric(ByteReader& in, StoredMetric& stored) {
  Metric metric;
  metric.name = in.str();
  metric.description = in.str();
  if (metric.description == metric.name) metric.description.clear();
  if (remove_unit(metric.name, " (usec)")) stored.per_unit = 1e6;
  metric.is_time = stored.per_unit != 1 || remove_unit(metric.name, " (sec)");
  const auto format = static_cast<std::uint8_t>(in.take(16)[2]);
  if (format != kIntegerFormat && format != kRealFormat) in.fail("has an unknown value format");
  stored.is_real = format == kRealFormat;
  stored.period = static_cast<double>(in.u64());
  in.str();  // Formula and display format: a derived metric has no stored values.
  in.str();
  metric.by_frequency = in.u16() != 0;
  metric.multiplexed = in.u16() != 0;
  const double mean = in.f64();
  metric.quantum = mean > 0 && mean <= kMaxValue ? mean : 0;
  metric.samples = in.u64();
  return metric;
}

}  // namespace

void write_header(ByteWriter& out, const Profile& profile, std::string_view waits) {
  const bool is_v4 = profile.version == FileVersion::k4;
  const std::uint64_t tick = layout::nanoseconds_per_tick(profile.version);
  std::vector<std::pair<std::string_view, std::string>> pairs = {
      {"program-name", profile.program_name},
      {"program-path", profile.program_path},
      {"env-path", profile.search_path},
      {"job-id", profile.job_id},
      {"mpi-rank", std::to_string(profile.rank.value_or(0))},
      {"thread-id", std::to_string(profile.thread)},
      {"host-id", host_id_text(profile.host_id)},
      {"process-id", std::to_string(profile.pid)},
      {"trace-min-time", std::to_string(profile.trace_begin / tick)},
      {"trace-max-time", std::to_string(profile.trace_end / tick)}};
  if (is_v4) pairs.emplace_back("trace-disorder", "0");
  if (profile.extras) pairs.emplace_back(kExtrasPair, encode_extras(profile, waits));
  out.bytes(layout::kProfileMagic).bytes(is_v4 ? "04.00b" : "02.00b").u32(pairs.size());
  for (const auto& [name, value] : pairs) out.str(name).str(value);
}

std::string_view read_header(ByteReader& in, Profile& profile) {
  in.take(layout::kProfileMagic.size());
  profile.version = read_version(in);
  if (in.u8() != 'b') in.fail("names an unknown byte order");
  std::string_view extras;
  for (std::size_t left = in.fitting(in.u32(), 8); left > 0; --left) {
    const std::string_view name = in.str();
    const std::string_view value = in.str();
    // Ours is the last pair, and damage to its name must not hide its checksum.
    if (name == kExtrasPair || (left == 1 && has_check(value))) extras = value;
    read_header_pair(name, value, profile);
  }
  return extras;
}

void write_load_map(ByteWriter& out, const Profile& profile) {
  const std::uint64_t analyse_me = profile.version == FileVersion::k4 ? 1 : 0;
  out.u32(profile.modules.size());
  std::uint16_t id = 0;
  for (const ModuleEntry& module : profile.modules) out.u16(++id).str(module.path).u64(analyse_me);
}

ModuleIndex::ModuleIndex(ByteReader& in, std::vector<ModuleEntry>& modules) {
  const std::size_t count = in.fitting(in.u32(), kSmallestModuleSize);
  for (std::size_t position = 0; position < count; ++position) {
    const std::uint16_t id = in.u16();
    const std::string_view path = in.str();
    in.u64();
    const bool known = position < modules.size() && modules[position].path == path;
    if (!known && modules.size() == kMaxTableEntries) in.fail("has too many modules");
    index_by_id_.emplace_back(id, known ? position : modules.size());
    if (!known) modules.push_back({.path = std::string(path)});
  }
  std::sort(index_by_id_.begin(), index_by_id_.end());
}

std::uint16_t ModuleIndex::at(std::uint16_t id) const {
  // Ids run 1, 2, 3, ... in all but odd files.
  if (id - 1U < index_by_id_.size() && index_by_id_[id - 1].first == id) {
    return index_by_id_[id - 1].second;
  }
  const auto found = std::lower_bound(index_by_id_.begin(), index_by_id_.end(),
                                      std::pair<std::uint16_t, std::uint16_t>(id, 0));
  if (found == index_by_id_.end() || found->first != id) {
    throw Malformed("its tree names a module that is not in its load map");
  }
  return found->second;
}

void write_metric_table(ByteWriter& out, const Profile& profile) {
  out.u32(profile.metrics.size());
  for (const Metric& metric : profile.metrics) {
    const bool integer = stored_as_integer(metric, profile.version);
    const std::string name = metric.name + (integer ? " (usec)" : metric.is_time ? " (sec)" : "");
    out.str(name).str(metric.description.empty() ? name : metric.description);
    out.u8(1).u8(0).u8(integer ? kIntegerFormat : kRealFormat).u8(0);  // A raw metric.
    out.u16(0).u8(1).u8(1).u64(0);  // No partner; shown, with its percentage.
    out.u64(1).str("").str("");     // Period, formula, display format.
    out.u16(metric.by_frequency ? 1 : 0).u16(metric.multiplexed ? 1 : 0);
    out.f64(metric.is_time ? 0 : metric.quantum).u64(metric.is_time ? 0 : metric.samples);
  }
}

std::uint64_t encode_value(double value, const Metric& metric, FileVersion version) {
  return stored_as_integer(metric, version) ? std::llround(value * 1e6)
                                            : std::bit_cast<std::uint64_t>(value);
}

double StoredMetric::decode(std::uint64_t bits) const {
  const double stored = is_real ? std::bit_cast<double>(bits) : static_cast<double>(bits);
  const double value = stored * period / per_unit;
  if (!(value >= 0 && value <= kMaxValue)) throw Malformed("it holds an impossible value");
  return value;
}

std::vector<StoredMetric> read_metric_table(ByteReader& in, std::vector<Metric>& metrics) {
  std::vector<StoredMetric> table(in.fitting(in.u32(), kSmallestMetricSize));
  for (std::size_t position = 0; position < table.size(); ++position) {
    Metric metric = read_metric(in, table[position]);
    const bool known = position < metrics.size() && metrics[position].name == metric.name;
    if (!known && metrics.size() == kMaxTableEntries) in.fail("has too many metrics");
    table[position].index = known ? position : metrics.size();
    (known ? metrics[position] : metrics.emplace_back()) = std::move(metric);
  }
  return table;
}

}  // namespace hpcsample::output
