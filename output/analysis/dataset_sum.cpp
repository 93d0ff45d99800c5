#include "output/analysis/dataset_sum.hpp"

#include <algorithm>
#include <iterator>
#include <unordered_map>

#include "output/analysis/balance_meter.hpp"
#include "output/analysis/name_import.hpp"
#include "output/analysis/path_values.hpp"
#include "output/pack/plain_data.hpp"

namespace hpcsample::report {
namespace {

static_assert(output::plain::field_count<Dataset>() == 25 &&
                  output::plain::field_count<MetricInfo>() == 5 &&
                  output::plain::field_count<ThreadSummary>() == 9,
              "If Merger fills the new field and it is a sum, or holds a Node or an index, teach "
              "add_dataset() about it. Then correct the count.");

template <typename Item>
void move_to_end(std::vector<Item>& items, std::vector<Item>& more) {
  items.insert(items.end(), std::make_move_iterator(more.begin()),
               std::make_move_iterator(more.end()));
}

/// Returns where each node of `other` went.
std::vector<Node> add_tree(CallTree& sum, const CallTree& other, const NameImport& ids) {
  std::vector<Node> places(other.size(), kRoot);
  for (Node node = 1; node < other.size(); ++node) {
    SiteId site = other.site(node);
    ids(site);
    places[node] = sum.child(places[other.parent(node)], site);
  }
  for (std::size_t metric = 0; metric < other.metric_count(); ++metric) {
    for (Node node = 0; node < other.size(); ++node)
      sum.add(places[node], metric, other.self(metric)[node]);
  }
  for (const auto& [place, seconds] : other.waits()) {
    TextId call = place.second;
    ids(call);
    sum.add_wait(places[place.first], call, seconds);
  }
  return places;
}

void add_ranks(Balance& sum, Balance later) {
  if (later.empty()) return;
  const double earlier_share =
      static_cast<double>(sum.members.size()) / (sum.members.size() + later.members.size());
  const auto key_of = [](const Spread& spread) {
    return pair_key(raw(spread.function), spread.waiting ? 1 : 0);
  };
  std::unordered_map<std::uint64_t, const Spread*> unmatched;
  for (const Spread& spread : later.spreads) unmatched.emplace(key_of(spread), &spread);
  for (Spread& spread : sum.spreads) {
    const auto match = unmatched.extract(key_of(spread));
    const Spread other = match ? *match.mapped() : Spread{};
    spread.min = std::min(spread.min, other.min);
    spread.mean = earlier_share * spread.mean + (1 - earlier_share) * other.mean;
    if (other.max > spread.max) spread.max_member = other.max_member;
    spread.max = std::max(spread.max, other.max);
  }
  for (Spread spread : later.spreads) {
    if (!unmatched.contains(key_of(spread))) continue;
    if (!sum.empty()) spread.min = 0;
    spread.mean *= 1 - earlier_share;
    sum.spreads.push_back(spread);
  }
  move_to_end(sum.members, later.members);
  sort_by_gain(sum.spreads);
}

void add_metric(Dataset& sum, Dataset& later, std::size_t metric) {
  MetricInfo& info = sum.metrics[metric];
  const MetricInfo& other = later.metrics[metric];
  const double earlier_total = sum.split(metric).total();
  const double later_total = later.split(metric).total();
  if (later_total > 0) {
    info.quantum = (info.quantum * earlier_total + other.quantum * later_total) /
                   (earlier_total + later_total);
  }
  info.multiplexed = info.multiplexed || other.multiplexed;
  info.unfocused_total += other.unfocused_total;
  add_ranks(sum.rank_balance[metric], std::move(later.rank_balance[metric]));
  Balance& worst = sum.thread_balance[metric];
  Balance& threads = later.thread_balance[metric];
  if (!threads.empty() && (worst.empty() || threads.gain() > worst.gain())) {
    worst = std::move(threads);
    worst.process += sum.processes.size();
  }
}

void add_threads(Dataset& sum, Dataset& later, const NameImport& ids) {
  const std::vector<Node> lines = add_tree(sum.lines, later.lines, ids);
  const std::vector<Node> functions = add_tree(sum.functions, later.functions, ids);
  for (auto* threads : {&later.threads, &later.set_aside}) {
    for (ThreadSummary& thread : *threads) {
      thread.process += sum.processes.size();
      for (TracePoint& point : thread.trace) {
        if (point.node != kNoNode) point.node = functions[point.node];
      }
    }
  }
  retarget_path_values(later, lines);
  move_to_end(sum.other_sliced_values, later.other_sliced_values);
  sum.sliced_values_lost = sum.sliced_values_lost || later.sliced_values_lost;
  move_to_end(sum.threads, later.threads);
  move_to_end(sum.set_aside, later.set_aside);
  move_to_end(sum.processes, later.processes);
}

}  // namespace

bool add_dataset(Dataset& sum, Dataset later) {
  const auto is_same = [](const MetricInfo& left, const MetricInfo& right) {
    return left.name == right.name;
  };
  const bool both_hold_data = !sum.processes.empty() && !later.processes.empty();
  if (both_hold_data && !std::ranges::equal(sum.metrics, later.metrics, is_same)) return false;
  move_to_end(sum.skipped, later.skipped);
  sum.profile_count += later.profile_count;
  if (later.processes.empty()) return true;
  if (sum.processes.empty()) {
    later.skipped = std::move(sum.skipped);
    later.profile_count = sum.profile_count;
    sum = std::move(later);
    return true;
  }
  const NameImport ids(sum.names, NameLists::of(later.names));
  output::plain::for_each_enum(later, ids);
  for (std::size_t metric = 0; metric < sum.metrics.size(); ++metric)
    add_metric(sum, later, metric);
  add_threads(sum, later, ids);
  sum.threaded_processes += later.threaded_processes;
  if (later.statistics) {
    if (!sum.statistics) sum.statistics.emplace();
    *sum.statistics += *later.statistics;
  }
  for (const auto& [key, values] : later.timeline) {
    auto& sums = sum.timeline[key];
    std::transform(sums.begin(), sums.end(), values.begin(), sums.begin(), std::plus());
  }
  return true;
}

}  // namespace hpcsample::report
