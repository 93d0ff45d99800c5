#include "output/analysis/history_meter.hpp"

#include <algorithm>
#include <map>
#include <tuple>

namespace hpcsample::report {
namespace {

/// Later ranks keep less, so that a report's memory stays small for a whole machine.
constexpr int kRanksInDetail = 1024;
constexpr std::uint32_t kLevelsDropped = 3;
constexpr std::size_t kMostPathsInDetail = 16;
constexpr std::size_t kMostPathsInBrief = 2;
/// Start-up alone takes this much, and is not worth explaining.
constexpr double kLeastGrowth = 1 << 20;

bool is_in_detail(const output::Profile& profile) {
  return profile.rank.value_or(0) < kRanksInDetail;
}

std::size_t most_paths(const output::Profile& profile) {
  return is_in_detail(profile) ? kMostPathsInDetail : kMostPathsInBrief;
}

/// Templates of the C++ library are compiled into the program, and still are not its own code.
bool is_library_template(std::string_view name) {
  name = name.substr(0, name.find_first_of("<("));
  return name.find("std::") != std::string_view::npos ||
         name.find("__gnu_cxx::") != std::string_view::npos || name.starts_with("operator new") ||
         name.starts_with("operator delete");
}

/// Adds `amount` to the slice of `sum` that has `span`, a slice of the same grid or a finer one.
void add_in_slice(SlicedValues& sum, output::TimeSpan span, double amount) {
  const std::uint64_t slice = sum.grid.slice_at(span.begin);
  if (slice >= sum.values.size()) sum.values.resize(slice + 1);
  sum.values[slice] += static_cast<float>(amount);
}

void add_shares(SlicedValues& sum, const output::SliceShares& shares, double total,
                std::uint32_t least_level) {
  if (shares.parts.empty()) return;
  output::TimeSpan all{shares.grid.span(shares.parts.front().slice).begin,
                       shares.grid.span(shares.parts.back().slice).begin};
  const SlicedValues earlier = std::move(sum);
  if (!earlier.values.empty()) {
    all = {std::min(all.begin, earlier.grid.span(0).begin),
           std::max(all.end, earlier.grid.span(earlier.values.size() - 1).begin)};
  }
  sum = {{.level = std::max({shares.grid.level, earlier.grid.level, least_level,
                             output::SliceGrid::covering(all).level})}};
  sum.grid.first = all.begin / sum.grid.length();
  for (std::size_t slice = 0; slice < earlier.values.size(); ++slice) {
    add_in_slice(sum, earlier.grid.span(slice), earlier.values[slice]);
  }
  for (const output::SlicePart& part : shares.parts) {
    add_in_slice(sum, shares.grid.span(part.slice), total * part.amount);
  }
}

/// There is no reading while a process sleeps, so the one before holds.
void set_memory(ProcessResources& resources, const output::ProcessHistory& process,
                output::TimeSpan life) {
  resources.recorded = true;
  resources.cpus = process.cpus;
  resources.first_resident = static_cast<double>(process.first_resident);
  resources.peak_resident = resources.first_resident;
  const auto slice_at = [&](std::uint64_t time) {
    return std::min<std::uint64_t>(process.grid.slice_at(time), 4 * output::kMostSlices);
  };
  const std::uint64_t first = slice_at(life.begin);
  const std::uint64_t last = slice_at(std::max(life.end, life.begin + 1) - 1);
  resources.resident = {{process.grid.first + first, process.grid.level}};
  auto reading = process.memory.begin();
  double resident = resources.first_resident;
  for (std::uint64_t slice = first; slice <= last; ++slice) {
    for (; reading != process.memory.end() && (reading->slice <= slice || slice == last);
         ++reading) {
      resident = static_cast<double>(reading->memory.resident);
      resources.peak_resident =
          std::max(resources.peak_resident, static_cast<double>(reading->memory.highest));
    }
    resources.resident.values.push_back(static_cast<float>(resident));
  }
}

/// By how many bytes resident memory rose during `span`, which is a slice of any level.
double growth_during(const ProcessResources& resources, output::TimeSpan span) {
  const SlicedValues& resident = resources.resident;
  double growth = 0;
  for (std::uint64_t slice = resident.grid.slice_at(span.begin);
       slice < resident.values.size() && resident.grid.span(slice).begin < span.end; ++slice) {
    const double before = slice == 0 ? resources.first_resident : resident.values[slice - 1];
    if (overlap(resident.grid.span(slice), span) > 0) {
      growth += std::max(resident.values[slice] - before, 0.0);
    }
  }
  return growth;
}

template <typename Item, typename Weigh>
void keep_heaviest(std::vector<Item>& items, std::size_t most, Weigh weigh) {
  std::stable_sort(items.begin(), items.end(),
                   [&](const Item& one, const Item& other) { return weigh(one) > weigh(other); });
  items.resize(std::min(items.size(), most));
}

void add_paths(GrowthPaths& paths, const std::map<Node, double>& weights, const CallTree& tree,
               std::size_t most) {
  std::vector<std::pair<Node, double>> nodes(weights.begin(), weights.end());
  for (const auto& [node, weight] : nodes) paths.weight += weight;
  keep_heaviest(nodes, most, [](const auto& entry) { return entry.second; });
  for (const auto& [node, weight] : nodes) {
    std::vector<SiteId> path = tree.path(node);
    const auto known = std::find_if(paths.heaviest.begin(), paths.heaviest.end(),
                                    [&](const GrowthPath& each) { return each.path == path; });
    if (known != paths.heaviest.end()) {
      known->weight += weight;
    } else {
      paths.heaviest.push_back({std::move(path), weight});
    }
  }
  keep_heaviest(paths.heaviest, most, [](const GrowthPath& path) { return path.weight; });
}

}  // namespace

const output::History& HistoryMeter::add(ThreadSummary& thread, const output::Profile& profile,
                                         const PlacedProfile& placed,
                                         std::span<const std::size_t> metrics) {
  history_ = output::read_history(profile);
  if (history_.run_start == 0) return history_;
  ProcessResources& resources = data_.processes[thread.process].resources;
  resources.run_start = history_.run_start;
  if (history_.process && profile.extras) {
    set_memory(resources, *history_.process,
               {profile.extras->start_time, profile.extras->end_time});
  }
  add_to_timeline(placed, metrics);
  add_counts(thread, profile);
  if (growth_during(resources, {0, UINT64_MAX}) >= kLeastGrowth) {
    add_growth(resources, profile, placed);
  }
  add_files(resources, placed, 2 * most_paths(profile));
  return history_;
}

Node HistoryMeter::owner_of(Node node) {
  while (owners_.size() <= node) {
    const auto next = static_cast<Node>(owners_.size());
    const Owner caller = owners_[data_.lines.parent(next)];
    const SourceSite& site = data_.names[data_.lines.site(next)];
    const FunctionRole& role = data_.names[site.function].role;
    const ActivityKind activity = activity_below(caller.activity, role, site.inlined);
    const bool is_inside = activity == caller.activity && activity != ActivityKind::kComputing;
    const bool is_runtime = activity == ActivityKind::kMpi || activity == ActivityKind::kOpenMp;
    const std::string& name = data_.names.name(site.function);
    // What was inlined deeper than one level, or is an operator, is mostly a small helper.
    const bool is_helper =
        site.inlined &&
        ((caller.node != kRoot && data_.names[data_.lines.site(caller.node)].inlined) ||
         name.find("operator") != std::string::npos);
    const bool is_own = !role.system && !is_helper && !is_library_template(name);
    const bool owns = caller.node == kRoot || (!is_inside && (is_runtime || is_own));
    owners_.push_back({owns ? next : caller.node, activity});
  }
  return owners_[node].node;
}

void HistoryMeter::add_to_timeline(const PlacedProfile& placed,
                                   std::span<const std::size_t> metrics) {
  auto block = data_.timeline.end();
  for (const output::SlicedValue& value : history_.values) {
    const Node place = placed.places[value.node];
    if (place == kNoNode || place == kRoot || metrics[value.metric] >= data_.metrics.size())
      continue;
    const output::SliceShares& shares = history_.series[value.series];
    TimelineKey key{data_.names[data_.lines.site(owner_of(place))].function,
                    static_cast<std::uint32_t>(metrics[value.metric]),
                    placed.activities[value.node], shares.grid.level};
    for (const output::SlicePart& part : shares.parts) {
      const std::uint64_t slice = shares.grid.first + part.slice;
      key.block = slice / kSlicesABlock;
      if (block == data_.timeline.end() || block->first != key) {
        block = data_.timeline.try_emplace(key).first;
      }
      block->second[slice % kSlicesABlock] += value.value * part.amount;
    }
  }
}

void HistoryMeter::add_counts(ThreadSummary& thread, const output::Profile& profile) {
  ProcessResources& resources = data_.processes[thread.process].resources;
  for (std::size_t index = 0; index < output::kResourceCount; ++index) {
    const output::SlicedValue& count = history_.counts[index];
    if (count.value == 0) continue;
    const bool is_time = index == raw(Resource::kTimeWithoutCpu);
    const double total = is_time ? count.value / 1e9 : count.value;
    if (is_time) thread.without_cpu = total;
    resources.totals[index] += total;
    const output::SliceShares& shares = history_.series[count.series];
    add_shares(resources.over_time[index], shares, total,
               is_in_detail(profile) ? 0 : shares.grid.level + kLevelsDropped);
  }
}

void HistoryMeter::add_growth(ProcessResources& resources, const output::Profile& profile,
                              const PlacedProfile& placed) {
  const auto weigh = [&](const std::vector<output::SlicedValue>& values, auto weight_of) {
    std::map<Node, double> weights;
    for (const output::SlicedValue& value : values) {
      if (value.metric != 0 || placed.places[value.node] == kNoNode) continue;
      if (placed.sites[value.node].count == 0) continue;  // It was not sampled.
      const output::SliceShares& shares = history_.series[value.series];
      double weight = 0;
      for (const output::SlicePart& part : shares.parts) {
        weight += part.amount * weight_of(growth_during(resources, shares.grid.span(part.slice)));
      }
      weight *= value.value;
      if (weight > 0) weights[owner_of(placed.places[value.node])] += weight;
    }
    return weights;
  };
  // The time in faults already follows the growth.
  add_paths(resources.faulting,
            weigh(history_.fault_seconds, [](double growth) { return growth > 0 ? 1.0 : 0.0; }),
            data_.lines, most_paths(profile));
  add_paths(resources.running, weigh(history_.values, [](double growth) { return growth; }),
            data_.lines, most_paths(profile));
}

void HistoryMeter::add_files(ProcessResources& resources, const PlacedProfile& placed,
                             std::size_t most) {
  for (const output::SlicedFile& file : history_.files) {
    const Node place = placed.places[file.seconds.node];
    if (place == kNoNode || file.seconds.value == 0) continue;
    FileTime time{data_.names.add_text(file.file), data_.names.add_text(file.call),
                  data_.lines.path(owner_of(place)), file.seconds.value};
    const auto known =
        std::find_if(resources.files.begin(), resources.files.end(), [&](const FileTime& each) {
          return std::tie(each.file, each.call, each.path) ==
                 std::tie(time.file, time.call, time.path);
        });
    if (known != resources.files.end()) {
      known->seconds += time.seconds;
    } else {
      resources.files.push_back(std::move(time));
    }
  }
  keep_heaviest(resources.files, most, [](const FileTime& file) { return file.seconds; });
}

}  // namespace hpcsample::report
