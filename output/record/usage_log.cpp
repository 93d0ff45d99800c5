#include "output/record/usage_log.hpp"

#include <algorithm>
#include <utility>

#include "output/format/history.hpp"

namespace hpcsample::output {
namespace {

/// Of pairs of a file and a call path. Past the first bound new files lose their names, and past
/// the second they are not kept.
constexpr std::size_t kMostNamedFiles = 128;
constexpr std::size_t kMostFiles = 192;
/// The rest are written as one for each call path.
constexpr std::size_t kMostWrittenNames = 16;
constexpr std::string_view kOtherFiles = "<other files>";

void follow_with(MemoryReading& earlier, const MemoryReading& later) {
  earlier = {later.resident, std::max(earlier.highest, later.highest)};
}

std::vector<FileSlices> with_few_names(std::vector<FileSlices> files) {
  const auto seconds = [](const FileSlices& file) {
    double sum = 0;
    for (const SlicePart& part : file.seconds) sum += part.amount;
    return sum;
  };
  std::stable_sort(files.begin(), files.end(), [&](const FileSlices& one, const FileSlices& other) {
    return seconds(one) > seconds(other);
  });
  std::map<std::pair<std::uint32_t, std::string_view>, std::map<std::uint32_t, float>> others;
  for (; files.size() > kMostWrittenNames; files.pop_back()) {
    auto& by_slice = others[{files.back().node_id, files.back().call}];
    for (const SlicePart& part : files.back().seconds) by_slice[part.slice] += part.amount;
  }
  for (const auto& [place, by_slice] : others) {
    files.push_back({place.first, place.second, kOtherFiles});
    for (const auto& [slice, amount] : by_slice) files.back().seconds.push_back({slice, amount});
  }
  return files;
}

}  // namespace

void UsageLog::count(Resource which, std::uint64_t amount, TimeSpan span) {
  if (amount == 0) return;
  const auto index = static_cast<std::size_t>(which);
  table_.add(index, static_cast<double>(amount), span);
  totals_[index] += amount;
}

void UsageLog::add(const ProcessUsage& usage) {
  for (std::size_t index = 0; index < kResourceCount; ++index) {
    count(static_cast<Resource>(index), usage.counts[index], usage.span);
  }
  has_process_ = true;
  if (usage.cpus != 0) cpus_ = usage.cpus;
  if (!usage.memory) return;
  if (memory_.empty() && usage.span.begin == usage.span.end) {
    first_resident_ = usage.memory->resident;
  }
  add_memory({usage.span.end, *usage.memory});
}

void UsageLog::add_memory(const TimedMemory& reading) {
  table_.reach(reading.time);
  const auto append = [&](const TimedMemory& next) {
    const SliceGrid& grid = table_.grid();
    if (memory_.empty() || grid.slice_at(next.time) > grid.slice_at(memory_.back().time)) {
      memory_.push_back(next);
    } else {
      follow_with(memory_.back().memory, next.memory);
    }
  };
  if (memory_.size() >= 2 * kMostSlices) {
    for (const TimedMemory& earlier : std::exchange(memory_, {})) append(earlier);
  }
  append(reading);
}

void UsageLog::add_file_time(std::uint32_t node_id, std::string_view call, std::string_view file,
                             double seconds, TimeSpan span) {
  std::tuple key(node_id, call, std::string(file));
  if (files_.size() >= kMostNamedFiles && !files_.contains(key)) {
    std::get<std::string>(key) = kOtherFiles;
  }
  if (files_.size() >= kMostFiles && !files_.contains(key)) return;
  const auto series = static_cast<std::uint32_t>(kFirstFileSeries + files_.size());
  const auto known = files_.try_emplace(std::move(key), series).first;
  table_.add(known->second, seconds, span);
}

std::string UsageLog::encode() const {
  std::vector<SliceParts> parts = table_.parts();
  parts.resize(kFirstFileSeries + files_.size());
  UsageSlices usage{.run_start = table_.origin(),
                    .grid = table_.grid(),
                    .totals = totals_,
                    .samples = std::move(parts[kSampleSeries]),
                    .has_process = has_process_,
                    .cpus = cpus_,
                    .first_resident = first_resident_};
  std::move(parts.begin(), parts.begin() + kResourceCount, usage.counts.begin());
  for (const TimedMemory& reading : memory_) {
    const auto slice = static_cast<std::uint32_t>(usage.grid.slice_at(reading.time));
    if (usage.memory.empty() || usage.memory.back().slice != slice) usage.memory.push_back({slice});
    follow_with(usage.memory.back().memory, reading.memory);
  }
  for (const auto& [key, series] : files_) {
    const auto& [node_id, call, file] = key;
    usage.files.push_back({node_id, call, file, std::move(parts[series])});
  }
  usage.files = with_few_names(std::move(usage.files));
  return encode_usage(usage);
}

}  // namespace hpcsample::output
