#include "output/analysis/distribution.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>
#include <utility>

namespace hpcsample::report {
namespace {

constexpr std::size_t kHistogramSteps = 10;
/// Tukey's fence for values that are "far out", in widths of the middle half.
constexpr double kFarOut = 3;
/// Where nearly all have the same work, the fence alone would name differences that do not matter.
constexpr double kLeastDeparture = 0.05;
/// Of sampling. One of 100,000 equal ranks passes 4.4 by chance.
constexpr double kLeastStandardErrors = 5;

/// `quantum` is the weight of a sample in an item's work.
Distribution distribute(std::vector<Distribution::Item> items, double quantum) {
  if (items.empty()) return {};
  std::vector<double> works(items.size());
  std::transform(items.begin(), items.end(), works.begin(),
                 [](const auto& item) { return item.work; });
  std::sort(works.begin(), works.end());
  const std::size_t last = works.size() - 1;
  Distribution result{works.size(), works.front(), (works[last / 2] + works[works.size() / 2]) / 2,
                      works.back()};
  const double range = result.most - result.least;
  result.histogram.resize(range > 0 ? kHistogramSteps : 1);
  for (const double work : works) {
    const auto step =
        static_cast<std::size_t>(range > 0 ? (work - result.least) / range * kHistogramSteps : 0);
    ++result.histogram[std::min(step, result.histogram.size() - 1)];
  }
  const double lower = works[last / 4];
  const double upper = works[last - last / 4];
  const double fence = kFarOut * (upper - lower);
  const auto departure = [&](const Distribution::Item& item) {
    return std::abs(item.work - result.median);
  };
  for (Distribution::Item& item : items) {
    const double noise = std::sqrt(std::max(item.work, result.median) * quantum);
    if ((item.work > upper + fence || item.work < lower - fence) &&
        departure(item) > std::max(kLeastDeparture * result.median, kLeastStandardErrors * noise)) {
      result.outliers.push_back(std::move(item));
    }
  }
  std::stable_sort(
      result.outliers.begin(), result.outliers.end(),
      [&](const auto& left, const auto& right) { return departure(left) > departure(right); });
  return result;
}

std::vector<Distribution::Item> work_of_ranks(const Dataset& data, std::size_t metric) {
  std::unordered_map<int, const std::string*> hosts;
  for (const ProcessSummary& process : data.processes) {
    if (process.rank) hosts.try_emplace(*process.rank, &process.host);
  }
  std::vector<Distribution::Item> ranks;
  for (const Member& member : data.rank_balance[metric].members) {
    const auto host = hosts.find(member.number);
    ranks.push_back({std::to_string(member.number), host != hosts.end() ? *host->second : "",
                     member.split.working()});
  }
  return ranks;
}

}  // namespace

Distribution distribution_over_ranks(const Dataset& data, std::size_t metric) {
  return distribute(work_of_ranks(data, metric), data.metrics[metric].quantum);
}

Distribution distribution_over_hosts(const Dataset& data, std::size_t metric) {
  std::map<std::string, std::pair<double, std::size_t>> sums;
  for (const Distribution::Item& rank : work_of_ranks(data, metric)) {
    auto& [work, ranks] = sums[rank.host];
    work += rank.work;
    ++ranks;
  }
  std::vector<Distribution::Item> hosts;
  hosts.reserve(sums.size());
  std::size_t fewest_ranks = SIZE_MAX;
  for (const auto& [host, sum] : sums) {
    hosts.push_back({host, {}, sum.first / sum.second});
    fewest_ranks = std::min(fewest_ranks, sum.second);
  }
  return distribute(std::move(hosts), data.metrics[metric].quantum / fewest_ranks);
}

}  // namespace hpcsample::report
