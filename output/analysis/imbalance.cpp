#include "output/analysis/imbalance.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "output/analysis/overview.hpp"
#include "output/analysis/quantity.hpp"
#include "output/analysis/short_name.hpp"
#include "output/analysis/totals.hpp"

namespace hpcsample::report {
namespace {

constexpr double kNoticeableGain = 0.05;
constexpr std::size_t kNameInSentence = 48;

/// A caller explains nothing if one callee has nearly all its value, or nearly all its gain.
std::vector<bool> find_wrappers(const Dataset& data, const Balance& balance, std::size_t metric) {
  const NameTable& names = data.names;
  const CallTree& tree = data.functions;
  std::vector<double> gains(names.function_count());
  for (const Spread& spread : balance.spreads) {
    if (!spread.waiting) gains[raw(spread.function)] = spread.gain();
  }
  std::vector<double> totals(names.function_count());
  for (const FunctionTotal& total : function_totals(tree, names, metric)) {
    totals[raw(total.function)] = total.costs[metric].inclusive;
  }
  const std::vector<double> inclusive = tree.inclusive(metric);
  std::vector<std::uint32_t> depths(tree.size());
  std::vector<std::uint32_t> least_depths(names.function_count(), UINT32_MAX);
  std::unordered_map<std::uint64_t, double> calls(tree.size());
  for (Node node = 1; node < tree.size(); ++node) {
    const FunctionId callee = names[tree.site(node)].function;
    const Node parent = tree.parent(node);
    depths[node] = depths[parent] + 1;
    least_depths[raw(callee)] = std::min(least_depths[raw(callee)], depths[node]);
    if (parent == kRoot || names[callee].role.system) continue;
    calls[pair_key(raw(names[tree.site(parent)].function), raw(callee))] += inclusive[node];
  }
  std::vector<bool> wrappers(names.function_count());
  for (const auto& [pair, value] : calls) {
    const std::uint32_t caller = pair >> 32;
    const auto callee = static_cast<std::uint32_t>(pair);
    const bool returns_to_caller = calls.contains(pair_key(callee, caller));
    if (returns_to_caller && least_depths[callee] <= least_depths[caller]) continue;
    if (value >= 0.9 * totals[caller] ||
        (gains[callee] >= 0.7 * gains[caller] && value >= 0.5 * totals[callee])) {
      wrappers[caller] = true;
    }
  }
  return wrappers;
}

std::string describe_wait(const Dataset& data, const Balance& balance, std::size_t metric,
                          std::string_view noun) {
  const Member& member = balance.longest_waiting();
  const ActivitySplit& split = member.split;
  if (split.waiting() <= kNoticeableGain * split.total()) return {};
  const ActivityKind activity =
      std::max({ActivityKind::kMpi, ActivityKind::kOpenMp, ActivityKind::kLock},
               [&](ActivityKind left, ActivityKind right) { return split[left] < split[right]; });
  const std::string_view place = activity == ActivityKind::kMpi      ? "in MPI"
                                 : activity == ActivityKind::kOpenMp ? "in the OpenMP runtime"
                                                                     : "on locks";
  std::string text = fmt::format("{} {} waits {} for {} ({} of its time)", noun, member.number,
                                 place, value_text(data.metrics[metric], split[activity]),
                                 percent_text(split[activity], split.total()));
  if (member.main_wait && activity != ActivityKind::kOpenMp) {
    text += ", most of all in " + short_name(data.names.name(*member.main_wait), kNameInSentence);
  }
  text[0] = static_cast<char>(std::toupper(text[0]));
  return text + ".";
}

void describe_balance(const Dataset& data, const Balance& balance, std::size_t metric,
                      std::string_view noun, const std::string& owner,
                      std::vector<std::string>& sentences) {
  const MetricInfo& info = data.metrics[metric];
  const Member& slowest = balance.slowest();
  sentences.push_back(
      fmt::format("The slowest{} is {} {}, with {} of work ({} outside waits). The mean is {}, and "
                  "the least is {}.",
                  owner, noun, slowest.number, value_text(info, slowest.split.working()), info.name,
                  value_text(info, balance.mean_work()), value_text(info, balance.least_work())));
  std::string gain =
      fmt::format("Perfect balance would save {} ({})", value_text(info, balance.gain()),
                  percent_text(relative_gain(balance), 1));
  if (const auto culprit = find_culprit(data, balance, metric)) {
    gain += ", most of all in " + short_name(data.names.name(*culprit), kNameInSentence);
  }
  sentences.push_back(gain + ".");
  // Blocked waits cost no CPU time, so wall time tells them best.
  const auto wall = data.find_metric(kRealTime);
  const bool is_ranks = &balance == &data.rank_balance[metric];
  std::size_t wait_metric = metric;
  const Balance* waits = &balance;
  if (wall) {
    const Balance& by_wall = (is_ranks ? data.rank_balance : data.thread_balance)[*wall];
    if (by_wall.members.size() == balance.members.size() && by_wall.process == balance.process) {
      wait_metric = *wall;
      waits = &by_wall;
    }
  }
  std::string wait = describe_wait(data, *waits, wait_metric, noun);
  if (!wait.empty()) sentences.push_back(std::move(wait));
}

/// Differences of a few samples are no imbalance.
bool is_noticeable(const Dataset& data, const Balance& balance, std::size_t metric) {
  return relative_gain(balance) >= kNoticeableGain &&
         balance.gain() > 3 * data.metrics[metric].quantum;
}

std::vector<std::string> describe_noticeable(const Dataset& data, std::size_t metric) {
  std::vector<std::string> sentences;
  const Balance& ranks = data.rank_balance[metric];
  const Balance& threads = data.thread_balance[metric];
  if (is_noticeable(data, ranks, metric))
    describe_balance(data, ranks, metric, "rank", "", sentences);
  if (is_noticeable(data, threads, metric) && relative_gain(threads) > relative_gain(ranks)) {
    const std::string owner =
        data.processes.size() > 1 ? " in " + process_label(data.processes[threads.process]) : "";
    describe_balance(data, threads, metric, "thread", owner, sentences);
  }
  return sentences;
}

}  // namespace

std::vector<Spread> telling_spreads(const Dataset& data, const Balance& balance,
                                    std::size_t metric) {
  if (balance.empty()) return {};
  const std::vector<bool> wrappers = find_wrappers(data, balance, metric);
  std::vector<Spread> spreads;
  for (const Spread& spread : balance.spreads) {
    const NamedFunction& function = data.names[spread.function];
    const bool tells = !wrappers[raw(spread.function)] && !function.role.system &&
                       function.module != TextId::kEmpty;
    if (spread.waiting || tells) spreads.push_back(spread);
  }
  return spreads;
}

std::optional<FunctionId> find_culprit(const Dataset& data, const Balance& balance,
                                       std::size_t metric) {
  const int slowest = balance.slowest().number;
  const double half = balance.gain() / 2;
  std::optional<FunctionId> culprit;
  for (const Spread& spread : telling_spreads(data, balance, metric)) {
    if (spread.waiting || spread.max_member != slowest) continue;
    if (culprit && spread.gain() <= half) break;
    culprit = spread.function;
  }
  return culprit;
}

double relative_gain(const Balance& balance) {
  return balance.gain() > 0 ? balance.gain() / balance.slowest().split.total() : 0;
}

std::vector<std::string> describe_imbalance(const Dataset& data, std::size_t metric) {
  std::vector<std::string> sentences = describe_noticeable(data, metric);
  // A rank that is slow at I/O uses no more CPU time than the others.
  const auto wall = data.find_metric(kRealTime);
  if (sentences.empty() && wall && data.metrics[metric].name == kCpuTime &&
      is_noticeable(data, data.rank_balance[*wall], *wall)) {
    describe_balance(data, data.rank_balance[*wall], *wall, "rank", "", sentences);
  }
  const Balance& ranks = data.rank_balance[metric];
  const Balance& balance = ranks.empty() ? data.thread_balance[metric] : ranks;
  if (sentences.empty() && !balance.empty()) {
    sentences.push_back(
        fmt::format("The {} {} are well balanced: perfect balance would save only {}.",
                    grouped(balance.members.size()), ranks.empty() ? "working threads" : "ranks",
                    value_text(data.metrics[metric], balance.gain())));
  }
  return sentences;
}

}  // namespace hpcsample::report
