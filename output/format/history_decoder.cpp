#include <algorithm>
#include <cmath>

#include "output/format/digits.hpp"
#include "output/format/history.hpp"
#include "output/format/node_index.hpp"

namespace hpcsample::output {
namespace {

constexpr std::uint32_t kNoSeries = UINT32_MAX;
constexpr std::uint64_t kMostKibibytes = std::uint64_t{1} << 50;
/// In nanoseconds since the epoch: about the year 2260. No sum of times overflows below it.
constexpr std::uint64_t kLatestTime = INT64_MAX;

/// Returns what the amounts added up to before.
double normalise(SliceParts& parts) {
  double sum = 0;
  for (const SlicePart& part : parts) sum += part.amount;
  for (SlicePart& part : parts) part.amount = static_cast<float>(part.amount / sum);
  return sum;
}

SliceShares spread_evenly(TimeSpan span) {
  span.end = std::clamp(span.end, std::min(span.begin, kLatestTime), kLatestTime);
  SliceTable table(std::min(span.begin, span.end));
  table.add(0, 1, span);
  return {table.grid(), table.parts().front()};
}

/// The share that lies within `window`.
double share_within(const SliceShares& shares, TimeSpan window) {
  double within = 0;
  double all = 0;
  for (const SlicePart& part : shares.parts) {
    all += part.amount;
    within += part.amount * (static_cast<double>(overlap(shares.grid.span(part.slice), window)) /
                             static_cast<double>(shares.grid.length()));
  }
  return all > 0 ? within / all : 0;
}

/// Reads one profile's history over the whole run. Throws Malformed.
class HistoryReader {
 public:
  explicit HistoryReader(const Profile& profile)
      : profile_(profile), index_(profile.nodes), groups_(profile.nodes.size(), kNoSeries) {
    read_usage(DigitReader(profile.history.usage));
    for (const std::string& word : profile.history.slices) read_slices(DigitReader(word));
    slice_values();
  }

  History history;
  SliceShares samples;

 private:
  static SliceGrid read_grid(DigitReader& in) {
    // Far coarser ones are valid, but no run is that long, and their last slices would overflow.
    constexpr std::uint64_t kCoarsestRead = 28;
    SliceGrid grid{.level = static_cast<std::uint32_t>(in.number(kCoarsestRead))};
    grid.first = in.number(kLatestTime / grid.length());
    return grid;
  }

  static SliceShares read_shares(DigitReader& in, SliceGrid grid) {
    SliceShares shares{grid, SliceParts(std::min<std::size_t>(in.count(), kMostSlices + 1))};
    std::uint64_t next = 0;
    for (SlicePart& part : shares.parts) {
      const std::uint64_t code = shares.parts.size() == 1 ? 3 : in.number(2 * kLargestRoot + 1);
      if (code % 2 == 1) next += in.number(kMostSlices);
      const std::uint64_t root = code / 2;
      if (root == 0 || next >= kMostSlices) DigitReader::fail();
      part = {static_cast<std::uint32_t>(next++), static_cast<float>(root * root)};
    }
    normalise(shares.parts);
    return shares;
  }

  std::uint32_t add_series(SliceShares shares) {
    if (shares.parts.empty()) return kNoSeries;
    history.series.push_back(std::move(shares));
    return history.series.size() - 1;
  }

  /// For values that came too late for the slices of a checkpoint.
  std::uint32_t whole_life() {
    if (life_ == kNoSeries) {
      life_ = add_series(spread_evenly({profile_.extras->start_time, profile_.extras->end_time}));
    }
    return life_;
  }

  /// A node's id rises by one when a trace first names it.
  [[nodiscard]] std::optional<std::uint32_t> find_node(std::uint64_t id) const {
    const auto node = index_.find(id);
    return node ? node : index_.find(id | 1);
  }

  std::optional<SlicedValue> read_seconds_at_node(DigitReader& in, SliceGrid grid) {
    const auto node = find_node(in.number(UINT32_MAX));
    const double seconds = static_cast<double>(in.number()) / 1e6;
    const std::uint32_t series = add_series(read_shares(in, grid));
    if (!node || series == kNoSeries) return std::nullopt;
    return SlicedValue{.node = *node, .value = seconds, .series = series};
  }

  void read_memory(DigitReader& in, SliceGrid grid) {
    ProcessHistory& process = history.process.emplace();
    process.grid = grid;
    process.cpus = in.number(UINT32_MAX);
    std::uint64_t kibibytes = in.number(kMostKibibytes);
    process.first_resident = kibibytes << 10;
    process.memory.resize(in.number(kMostSlices));
    std::uint32_t next = 0;
    for (auto& [slice, memory] : process.memory) {
      slice = next + in.number(kMostSlices);
      if (slice >= kMostSlices) DigitReader::fail();
      next = slice + 1;
      memory.resident = in.step(kibibytes, kMostKibibytes) << 10;
      memory.highest = memory.resident + (in.number(kMostKibibytes) << 10);
    }
  }

  void read_usage(DigitReader in) {
    if (in.number() != kHistoryVersion) DigitReader::fail();
    history.run_start = in.number(kLatestTime);
    const SliceGrid grid = read_grid(in);
    samples = read_shares(in, grid);
    const std::size_t counts = in.count();
    for (std::size_t index = 0; index < counts; ++index) {
      const auto total = static_cast<double>(in.number());
      const std::uint32_t series = add_series(read_shares(in, grid));
      if (index < kResourceCount && series != kNoSeries) {
        history.counts[index] = {.value = total, .series = series};
      }
    }
    if (in.number(1) == 1) read_memory(in, grid);
    for (std::size_t files = in.count(); files > 0; --files) {
      const std::optional<SlicedValue> seconds = read_seconds_at_node(in, grid);
      std::string call = in.text();
      std::string file = in.text();
      if (seconds) history.files.push_back({*seconds, std::move(call), std::move(file)});
    }
  }

  void read_slices(DigitReader in) {
    if (in.number() != kHistoryVersion) DigitReader::fail();
    const SliceGrid grid = read_grid(in);
    const std::size_t metrics = in.number();
    for (std::size_t faults = in.count(); faults > 0; --faults) {
      const std::optional<SlicedValue> seconds = read_seconds_at_node(in, grid);
      if (seconds) history.fault_seconds.push_back(*seconds);
    }
    for (std::uint64_t id = 0; !in.at_end();) {
      if (metrics_ != 0 && metrics != metrics_) DigitReader::fail();
      metrics_ = metrics;
      for (std::size_t members = in.count(); members > 0; --members) {
        const auto node = find_node(in.step(id, UINT32_MAX));
        if (node) groups_[*node] = series_of_groups_.size();
      }
      for (std::size_t metric = 0; metric < metrics; ++metric) {
        series_of_groups_.push_back(add_series(read_shares(in, grid)));
      }
    }
  }

  void slice_values() {
    const StoredHistory& stored = profile_.history;
    history.values.reserve(profile_.values.size());
    for (const NodeValue& value : profile_.values) {
      // Several nodes may have one id.
      const std::uint32_t id = profile_.nodes[value.node].id;
      const std::uint32_t group = groups_[index_.find(id).value_or(value.node)];
      const std::uint32_t known = group == kNoSeries || value.metric >= metrics_
                                      ? kNoSeries
                                      : series_of_groups_[group + value.metric];
      double later = 0;
      if (id == stored.ongoing_node_id && profile_.metrics[value.metric].name == "REALTIME") {
        later = std::min(stored.ongoing_seconds, value.value);
      }
      history.values.push_back({value.node, value.metric, value.value - later,
                                known != kNoSeries ? known : whole_life()});
      if (later == 0) continue;
      const std::uint64_t end = profile_.extras->end_time;
      const auto length = static_cast<std::uint64_t>(std::min(later * 1e9, end / 2.0));
      history.values.push_back(
          {value.node, value.metric, later, add_series(spread_evenly({end - length, end}))});
    }
  }

  const Profile& profile_;
  std::size_t metrics_ = 0;  // Those with slices. A report may have derived more.
  const NodeIndex index_;
  std::vector<std::uint32_t> groups_;  // By node: where its metrics begin in `series_of_groups_`.
  std::vector<std::uint32_t> series_of_groups_;
  std::uint32_t life_ = kNoSeries;
};

void clip_memory(ProcessHistory& process, TimeSpan window) {
  for (const auto& [slice, memory] : process.memory) {
    if (process.grid.span(slice).end <= window.begin) process.first_resident = memory.resident;
  }
  std::erase_if(process.memory, [&](const MemoryInSlice& each) {
    return overlap(process.grid.span(each.slice), window) == 0;
  });
}

/// narrow_to() has already scaled the profile's own values, so for those only their times change.
void clip_history(History& history, TimeSpan window) {
  std::vector<double> kept;
  kept.reserve(history.series.size());
  for (SliceShares& shares : history.series) {
    kept.push_back(share_within(shares, window));
    std::erase_if(shares.parts, [&](const SlicePart& part) {
      return overlap(shares.grid.span(part.slice), window) == 0;
    });
    normalise(shares.parts);
  }
  const auto scale = [&](SlicedValue& each) {
    if (each.value > 0) each.value *= kept[each.series];
  };
  std::for_each(history.counts.begin(), history.counts.end(), scale);
  std::for_each(history.fault_seconds.begin(), history.fault_seconds.end(), scale);
  for (SlicedFile& file : history.files) scale(file.seconds);
  if (history.process) clip_memory(*history.process, window);
  // What is left of such a value is the wait that went on after the slices were written.
  std::uint32_t anywhere = kNoSeries;
  for (SlicedValue& value : history.values) {
    if (kept[value.series] > 0) continue;
    if (anywhere == kNoSeries) {
      anywhere = history.series.size();
      history.series.push_back(spread_evenly({window.begin, window.end - 1}));
    }
    value.series = anywhere;
  }
}

void narrow_waits(Profile& profile, const std::vector<double>& before,
                  const std::vector<double>& after) {
  for (NodeWait& wait : profile.waits) {
    wait.seconds *= before[wait.node] > 0 ? after[wait.node] / before[wait.node] : 0;
  }
  std::erase_if(profile.waits, [](const NodeWait& wait) { return wait.seconds == 0; });
}

void narrow_values(Profile& profile, const History& history, TimeSpan window) {
  std::vector<double> kept;
  kept.reserve(history.series.size());
  for (const SliceShares& shares : history.series) kept.push_back(share_within(shares, window));
  std::vector<double> wall_before(profile.nodes.size());
  std::vector<double> wall_after(profile.nodes.size());
  profile.values.clear();
  for (const SlicedValue& sliced : history.values) {
    const double value = sliced.value * kept[sliced.series];
    if (profile.metrics[sliced.metric].name == "REALTIME") {
      wall_before[sliced.node] += sliced.value;
      wall_after[sliced.node] += value;
    }
    if (value > 0) profile.values.push_back({sliced.node, sliced.metric, value});
  }
  narrow_waits(profile, wall_before, wall_after);
}

void narrow_extras(ProfileExtras& extras, double share_of_samples, TimeSpan window) {
  const auto scale = [&](std::uint64_t& count) {
    count = static_cast<std::uint64_t>(std::round(static_cast<double>(count) * share_of_samples));
  };
  for (std::uint64_t& count : extras.statistics.samples_by_end) scale(count);
  scale(extras.statistics.scanned);
  extras.start_time = std::clamp(extras.start_time, window.begin, window.end);
  extras.end_time = std::clamp(extras.end_time, extras.start_time, window.end);
}

}  // namespace

History read_history(const Profile& profile) try {
  if (!profile.extras || profile.history.usage.empty()) return {};
  History history = std::move(HistoryReader(profile).history);
  if (profile.history.window) clip_history(history, *profile.history.window);
  return history;
} catch (const Malformed&) {
  return {};
}

std::uint64_t read_run_start(const Profile& profile) try {
  if (!profile.extras || profile.history.usage.empty()) return 0;
  DigitReader in(profile.history.usage);
  return in.number() == kHistoryVersion ? in.number(kLatestTime) : 0;
} catch (const Malformed&) {
  return 0;
}

bool narrow_to(Profile& profile, TimeSpan window) try {
  if (!profile.extras || profile.history.usage.empty()) return false;
  const HistoryReader reader(profile);
  narrow_values(profile, reader.history, window);
  narrow_extras(*profile.extras, share_within(reader.samples, window), window);
  profile.trace_end = std::min(profile.trace_end, window.end);
  profile.history.window = window;
  profile.history.ongoing_seconds = 0;
  return true;
} catch (const Malformed&) {
  return false;
}

}  // namespace hpcsample::output
