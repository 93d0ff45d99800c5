#include "output/analysis/dataset.hpp"

#include <strings.h>

#include <algorithm>

#include "fnbounds/base/error.hpp"
#include "fnbounds/base/text.hpp"
#include "output/format/held_share.hpp"

namespace hpcsample::report {
namespace {

bool works_less(const Member& left, const Member& right) {
  return left.split.working() < right.split.working();
}

}  // namespace

const Member& Balance::slowest() const {
  return *std::max_element(members.begin(), members.end(), works_less);
}

const Member& Balance::longest_waiting() const {
  return *std::max_element(members.begin(), members.end(),
                           [](const Member& left, const Member& right) {
                             return left.split.waiting() < right.split.waiting();
                           });
}

double Balance::least_work() const {
  return std::min_element(members.begin(), members.end(), works_less)->split.working();
}

double Balance::mean_work() const {
  double sum = 0;
  for (const Member& member : members) sum += member.split.working();
  return sum / members.size();
}

std::optional<std::size_t> Dataset::find_metric(std::string_view name) const {
  for (std::size_t index = 0; index < metrics.size(); ++index) {
    if (metrics[index].name == name) return index;
  }
  return std::nullopt;
}

std::size_t Dataset::choose_metric(const std::string& name) const {
  if (name.empty()) return find_metric(kCpuTime).value_or(0);
  std::string recorded;
  for (std::size_t index = 0; index < metrics.size(); ++index) {
    if (strcasecmp(metrics[index].name.c_str(), name.c_str()) == 0) return index;
    recorded += (index == 0 ? "" : ", ") + metrics[index].name;
  }
  // hpcrun has two names for wall time.
  const auto real_time = find_metric(kRealTime);
  if (real_time && strcasecmp(name.c_str(), "WALLCLOCK") == 0) return *real_time;
  if (strcasecmp(name.c_str(), kOpenMpIdle.data()) == 0) {
    throw Error("show the metric " + printable(name),
                "no whole OpenMP team's wall time is selected",
                "It needs a run with several OpenMP threads and REALTIME, and no --thread.");
  }
  throw Error(
      "show the metric " + printable(name),
      printable(directories.front()) + " holds only " + recorded,
      "Choose one of those, or measure again with -e " + printable(shell_quoted(name)) + ".");
}

ActivitySplit Dataset::split(std::size_t metric) const {
  ActivitySplit sum;
  for (const ThreadSummary& thread : threads) sum += thread.splits[metric];
  return sum;
}

std::optional<double> Dataset::held_share() const {
  // The time held is known only for the whole run.
  if (!statistics || !windows.empty() || statistics->covered.count() <= 0) return std::nullopt;
  const auto cpu = find_metric(kCpuTime);
  return output::held_share(statistics->held, statistics->covered,
                            cpu ? std::optional(metrics[*cpu].unfocused_total) : std::nullopt);
}

std::optional<std::uint64_t> Dataset::trace_origin() const {
  std::optional<std::uint64_t> origin;
  for (const ThreadSummary& thread : threads) {
    if (thread.trace.empty()) continue;
    origin = std::min(origin.value_or(UINT64_MAX), thread.trace.front().time);
  }
  return origin;
}

}  // namespace hpcsample::report
