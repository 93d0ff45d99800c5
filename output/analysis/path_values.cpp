#include "output/analysis/path_values.hpp"

#include <algorithm>
#include <map>
#include <tuple>

namespace hpcsample::report {
namespace {

/// The threads whose values stay or go together.
struct ValueHolder {
  std::vector<ThreadSummary*> threads;
  std::uint32_t number = 0;
  double work = 0;
};

using ValueList = std::optional<std::vector<PathValue>> ThreadSummary::*;

/// Sorting by this puts 0 first, then the multiples of ever smaller powers of two.
std::uint32_t reversed_bits(std::uint32_t number) {
  std::uint32_t reversed = 0;
  for (int bit = 0; bit < 32; ++bit) reversed = reversed << 1 | (number >> bit & 1);
  return reversed;
}

std::vector<ValueHolder> value_holders(Dataset& data) {
  const std::size_t metric = data.choose_metric("");
  std::map<std::pair<bool, std::uint32_t>, ValueHolder> by_number;
  for (std::uint32_t index = 0; index < data.threads.size(); ++index) {
    ThreadSummary& thread = data.threads[index];
    const std::optional<int> rank = data.processes[thread.process].rank;
    const std::uint32_t number = rank ? static_cast<std::uint32_t>(*rank) : index;
    ValueHolder& holder = by_number[{rank.has_value(), number}];
    holder.number = number;
    holder.threads.push_back(&thread);
    if (metric < thread.splits.size()) holder.work += thread.splits[metric].working();
  }
  std::vector<ValueHolder> holders;
  holders.reserve(by_number.size());
  for (auto& entry : by_number) holders.push_back(std::move(entry.second));
  return holders;
}

void sort_by_interest(std::vector<ValueHolder>& holders) {
  constexpr std::size_t kExtremes = 8;
  std::stable_sort(holders.begin(), holders.end(),
                   [](const auto& left, const auto& right) { return left.work > right.work; });
  if (holders.size() <= 2 * kExtremes) return;
  std::rotate(holders.begin() + kExtremes, holders.end() - kExtremes, holders.end());
  std::stable_sort(holders.begin() + 2 * kExtremes, holders.end(),
                   [](const auto& left, const auto& right) {
                     return reversed_bits(left.number) < reversed_bits(right.number);
                   });
}

/// Moves the lists beyond the first `most` values to `taken`, if that is set. Returns how many
/// stay.
std::size_t keep_first(const std::vector<ValueHolder>& holders, ValueList list, std::size_t most,
                       std::vector<PathValue>* taken) {
  std::size_t kept = 0;
  for (const ValueHolder& holder : holders) {
    std::size_t count = 0;
    for (const ThreadSummary* thread : holder.threads) {
      const auto& values = thread->*list;
      count += values ? values->size() : most + 1;
    }
    if (kept + count <= most) {
      kept += count;
      continue;
    }
    for (ThreadSummary* thread : holder.threads) {
      auto& values = thread->*list;
      if (values && taken != nullptr) taken->insert(taken->end(), values->begin(), values->end());
      values.reset();
    }
  }
  return kept;
}

/// Adds up those that differ only in their value. Sorting would cost a large job seconds.
void add_up_equals(std::vector<PathValue>& values) {
  const auto key = [](const PathValue& each) {
    return std::tie(each.node, each.metric, each.activity, each.blocked, each.level, each.slice);
  };
  KeyIndex places;
  std::uint32_t count = 0;
  for (const PathValue& value : values) {
    const std::uint64_t rest = value.slice << 18 | value.metric << 10 | value.level << 4 |
                               raw(value.activity) << 1 | (value.blocked ? 1 : 0);
    const auto [place, added] = places.find_or_add(pair_key(value.node, rest), count);
    if (!added && key(values[place]) == key(value)) {
      values[place].value += value.value;
    } else {
      values[count++] = value;
    }
  }
  values.resize(count);
}

std::vector<bool> blocked_nodes(const output::Profile& profile) {
  std::vector<bool> blocked(profile.nodes.size());
  for (const output::NodeWait& wait : profile.waits) blocked[wait.node] = true;
  return blocked;
}

}  // namespace

std::vector<PathValue> path_values_of(const output::Profile& profile, const PlacedProfile& placed,
                                      std::span<const std::size_t> metrics) {
  const std::vector<bool> blocked = blocked_nodes(profile);
  std::vector<PathValue> values;
  values.reserve(profile.values.size());
  for (const output::NodeValue& value : profile.values) {
    if (value.value == 0 || placed.places[value.node] == kNoNode) continue;
    values.push_back({.value = value.value,
                      .node = placed.places[value.node],
                      .metric = static_cast<std::uint8_t>(metrics[value.metric]),
                      .activity = placed.activities[value.node],
                      .blocked = blocked[value.node]});
  }
  return values;
}

std::vector<PathValue> sliced_values_of(const output::Profile& profile,
                                        const output::History& history, const PlacedProfile& placed,
                                        std::span<const std::size_t> metrics) {
  const std::vector<bool> blocked = blocked_nodes(profile);
  std::vector<PathValue> values;
  for (const output::SlicedValue& value : history.values) {
    if (value.value == 0 || placed.places[value.node] == kNoNode) continue;
    const output::SliceShares& shares = history.series[value.series];
    for (const output::SlicePart& part : shares.parts) {
      values.push_back({.value = value.value * part.amount,
                        .node = placed.places[value.node],
                        .metric = static_cast<std::uint8_t>(metrics[value.metric]),
                        .activity = placed.activities[value.node],
                        .blocked = blocked[value.node],
                        .level = static_cast<std::uint8_t>(shares.grid.level),
                        .slice = shares.grid.first + part.slice});
    }
  }
  add_up_equals(values);
  return values;
}

std::size_t limit_path_values(Dataset& data) {
  if (data.metrics.empty()) return 0;
  std::vector<ValueHolder> holders = value_holders(data);
  sort_by_interest(holders);
  std::vector<PathValue>& others = data.other_sliced_values;
  const std::size_t kept = keep_first(holders, &ThreadSummary::values, kMostPathValues, nullptr) +
                           keep_first(holders, &ThreadSummary::sliced_values, kMostSlicedValues,
                                      data.sliced_values_lost ? nullptr : &others);
  add_up_equals(others);
  if (others.size() > kMostSlicedValues) data.sliced_values_lost = true;
  if (data.sliced_values_lost) others = std::vector<PathValue>();
  return kept;
}

void retarget(std::vector<PathValue>& values, std::span<const Node> target) {
  for (PathValue& value : values) value.node = target[value.node];
  std::erase_if(values, [](const PathValue& value) { return value.node == kNoNode; });
}

void retarget_path_values(Dataset& data, std::span<const Node> target) {
  for (ThreadSummary& thread : data.threads) {
    if (thread.values) retarget(*thread.values, target);
    if (thread.sliced_values) retarget(*thread.sliced_values, target);
  }
  retarget(data.other_sliced_values, target);
}

}  // namespace hpcsample::report
