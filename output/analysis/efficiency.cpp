#include "output/analysis/efficiency.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "output/analysis/overview.hpp"
#include "output/analysis/quantity.hpp"
#include "output/analysis/short_name.hpp"

namespace hpcsample::report {
namespace {

/// One process for each rank, which may also have a wrapper or children. Without ranks, the largest
/// team stands for the run.
std::vector<const ParallelUse*> uses_by_rank(const Dataset& data) {
  const auto weight = [](const ParallelUse& use) {
    return std::tuple(use.in_mpi > 0, use.threads > 1, use.threads * use.elapsed);
  };
  std::map<std::optional<int>, const ParallelUse*> chosen;
  for (const ProcessSummary& process : data.processes) {
    if (process.parallel.threads == 0) continue;
    const ParallelUse*& best = chosen[process.rank];
    if (best == nullptr || weight(process.parallel) > weight(*best)) best = &process.parallel;
  }
  if (chosen.size() > 1) chosen.erase(std::nullopt);
  std::vector<const ParallelUse*> uses;
  uses.reserve(chosen.size());
  for (const auto& entry : chosen) uses.push_back(entry.second);
  return uses;
}

Efficiency efficiency_of(double mean, double most, double elapsed) {
  return {mean / elapsed, mean / most, most / elapsed};
}

void add_efficiencies(const std::vector<const ParallelUse*>& uses, ParallelSummary& summary) {
  ParallelUse all;
  double most_outside_mpi = 0;
  for (const ParallelUse* use : uses) {
    all.threads += use->threads;
    all.in_mpi += use->in_mpi;
    all.outside_mpi += use->outside_mpi;
    all.useful += use->useful;
    all.elapsed = std::max(all.elapsed, use->elapsed);
    all.most_useful = std::max(all.most_useful, use->most_useful);
    most_outside_mpi = std::max(most_outside_mpi, use->outside_mpi);
  }
  if (all.most_useful <= 0 || most_outside_mpi <= 0) return;
  summary.window = std::max(all.elapsed, all.most_useful);
  summary.ranks = uses.size();
  summary.threads = all.threads;
  const Efficiency mpi =
      efficiency_of(all.outside_mpi / uses.size(), most_outside_mpi, summary.window);
  if (uses.size() > 1) summary.total = summary.mpi = mpi;
  if (all.threads == uses.size()) return;
  // POP's multiplicative model: OpenMP accounts for what MPI does not.
  const Efficiency total = efficiency_of(all.useful / all.threads, all.most_useful, summary.window);
  summary.total = total;
  summary.openmp = {total.parallel / mpi.parallel, total.load_balance / mpi.load_balance,
                    total.communication / mpi.communication};
  if (all.in_mpi > 0) summary.mpi = mpi;
}

/// Joins the entries of each function, and puts the largest `size` first. Lines are those of a
/// function's largest entry.
template <typename Entry, typename Add>
void join_by_function(std::vector<Entry>& entries, double Entry::*size, Add add) {
  const auto is_larger = [&](const Entry& left, const Entry& right) {
    return left.*size > right.*size;
  };
  std::stable_sort(entries.begin(), entries.end(), is_larger);
  std::map<FunctionId, std::size_t> positions;
  std::vector<Entry> joined;
  for (const Entry& entry : entries) {
    const auto [position, added] = positions.try_emplace(entry.function, joined.size());
    added ? joined.push_back(entry) : add(joined[position->second], entry);
  }
  std::stable_sort(joined.begin(), joined.end(), is_larger);
  entries = std::move(joined);
}

void add_teams(const Dataset& data, std::size_t ranks, ParallelSummary& summary) {
  const auto append = [](auto& to, const auto& from) {
    to.insert(to.end(), from.begin(), from.end());
  };
  for (const ProcessSummary& process : data.processes) {
    const ParallelUse& use = process.parallel;
    append(summary.estimates, use.estimates);
    if (use.threads < 2) continue;
    ++summary.teams;
    summary.team_size = std::max<std::size_t>(summary.team_size, use.threads);
    summary.team_time += use.threads * use.elapsed;
    summary.idle_in_serial_code += use.idle_in_serial_code;
    summary.idle_in_regions += use.idle_in_regions;
    summary.idle_during_mpi += use.idle_during_mpi;
    append(summary.serial, use.serial);
    append(summary.regions, use.regions);
  }
  join_by_function(summary.serial, &SerialCode::idle, [](SerialCode& sum, const SerialCode& code) {
    sum.idle += code.idle;
    sum.gain += code.gain;
    sum.before_team += code.before_team;
  });
  join_by_function(summary.regions, &ParallelRegion::idle,
                   [](ParallelRegion& sum, const ParallelRegion& region) {
                     sum.thread_time += region.thread_time;
                     sum.idle += region.idle;
                     sum.gain += region.gain;
                   });
  join_by_function(
      summary.estimates, &EstimatedRegion::work,
      [](EstimatedRegion& sum, const EstimatedRegion& part) { sum.work += part.work; });
  for (SerialCode& code : summary.serial) code.gain /= ranks;
  for (ParallelRegion& region : summary.regions) region.gain /= ranks;
}

}  // namespace

ParallelSummary summarise_parallel_use(const Dataset& data) {
  ParallelSummary summary;
  const std::vector<const ParallelUse*> uses = uses_by_rank(data);
  // Ranks of different runs did not wait for each other.
  if (uses.size() == 1 || (uses.size() > 1 && overview_of(data).runs <= 1)) {
    add_efficiencies(uses, summary);
  }
  add_teams(data, std::max<std::size_t>(uses.size(), 1), summary);
  return summary;
}

std::string describe_estimates(const Dataset& data) {
  constexpr std::size_t kLongestName = 60;
  const std::vector<EstimatedRegion>& estimates = data.parallel.estimates;
  if (estimates.empty()) return {};
  std::string regions = short_name(data.names.name(estimates.front().function), kLongestName);
  if (estimates.size() > 1) regions += " and " + counted(estimates.size() - 1, "other region");
  return fmt::format("For {}, how the workers' time divides among the callers is an estimate.",
                     regions);
}

}  // namespace hpcsample::report
