#include "output/analysis/path_values.hpp"

#include <algorithm>
#include <map>

namespace hpcsample::report {
namespace {

/// The threads whose values stay or go together.
struct ValueHolder {
  std::vector<ThreadSummary*> threads;
  std::uint32_t number = 0;
  std::size_t values = 0;
  double work = 0;
  bool whole = true;
};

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
    if (thread.values) holder.values += thread.values->size();
    holder.whole = holder.whole && thread.values;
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

}  // namespace

std::vector<PathValue> path_values_of(const output::Profile& profile, const PlacedProfile& placed,
                                      std::span<const std::size_t> metrics) {
  std::vector<bool> blocked(profile.nodes.size());
  for (const output::NodeWait& wait : profile.waits) blocked[wait.node] = true;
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

std::size_t limit_path_values(Dataset& data, std::size_t most) {
  if (data.metrics.empty()) return 0;
  std::vector<ValueHolder> holders = value_holders(data);
  sort_by_interest(holders);
  std::size_t kept = 0;
  for (const ValueHolder& holder : holders) {
    if (holder.whole && kept + holder.values <= most) {
      kept += holder.values;
    } else {
      for (ThreadSummary* thread : holder.threads) thread->values.reset();
    }
  }
  return kept;
}

void retarget(std::vector<PathValue>& values, std::span<const Node> target) {
  for (PathValue& value : values) value.node = target[value.node];
  std::erase_if(values, [](const PathValue& value) { return value.node == kNoNode; });
}

}  // namespace hpcsample::report
