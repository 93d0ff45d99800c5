#include "output/analysis/team_meter.hpp"

#include <strings.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <set>
#include <utility>

namespace hpcsample::report {
namespace {

constexpr std::size_t kMostCauses = 32;

bool starts_or_ends_mpi(const std::string& name) {
  return strcasestr(name.c_str(), "mpi_init") != nullptr ||
         strcasestr(name.c_str(), "mpi_finalize") != nullptr;
}

/// Marks the nodes in MPI_Init and MPI_Finalize, which POP leaves out.
std::vector<bool> find_mpi_setup(const PlacedProfile& placed, const SiteNamer& namer,
                                 const NameTable& names) {
  constexpr std::uint32_t kDeepestWrapper = 3;
  std::vector<bool> marks(placed.parents.size());
  std::vector<std::uint32_t> depths(marks.size());
  for (Node node = 1; node < marks.size(); ++node) {
    if (placed.activities[node] != ActivityKind::kMpi) continue;
    marks[node] = marks[placed.parents[node]];
    depths[node] = depths[placed.parents[node]] + 1;
    if (depths[node] > kDeepestWrapper) continue;
    for (const FunctionId function : namer.functions(placed.sites[node])) {
      if (names[function].role.activity != ActivityKind::kMpi) continue;
      if (starts_or_ends_mpi(names.name(function))) marks[node] = true;
    }
  }
  return marks;
}

template <typename Cause>
void keep_most_idle(std::vector<Cause>& causes) {
  std::stable_sort(causes.begin(), causes.end(),
                   [](const Cause& left, const Cause& right) { return left.idle > right.idle; });
  if (causes.size() > kMostCauses) causes.resize(kMostCauses);
  causes.shrink_to_fit();
}

/// For each node, the frame to hold to account for it: the outermost one whose function is not in
/// `openers`, or else the program's innermost.
std::vector<std::optional<SiteId>> find_sections(const PlacedProfile& placed,
                                                 const std::set<FunctionId>& openers,
                                                 const SiteNamer& namer, const NameTable& names) {
  std::vector<std::optional<SiteId>> sections(placed.parents.size());
  std::vector<bool> settled(sections.size());
  for (Node node = 1; node < sections.size(); ++node) {
    sections[node] = sections[placed.parents[node]];
    settled[node] = settled[placed.parents[node]];
    for (const SiteId site : namer.sites(placed.sites[node])) {
      const FunctionId function = names[site].function;
      const FunctionRole& role = names[function].role;
      if (settled[node] || role.system || role.activity == ActivityKind::kOpenMp) continue;
      sections[node] = site;
      settled[node] = !openers.contains(function);
    }
  }
  return sections;
}

}  // namespace

void TeamMeter::add_caller(Thread thread) {
  add_regions(thread, false);
  callers_.push_back(std::move(thread));
}

void TeamMeter::add_worker(const Thread& thread) {
  add_regions(thread, true);
  add_useful_time(thread);
  ++workers_;
  team_life_ = std::max(team_life_, std::accumulate(thread.wall.begin(), thread.wall.end(), 0.0));
}

void TeamMeter::add_useful_time(const Thread& thread) {
  double useful = 0;
  for (Node node = 0; node < thread.wall.size(); ++node) {
    const ActivityKind activity = thread.placed.activities[node];
    if (activity != ActivityKind::kMpi && activity != ActivityKind::kOpenMp) {
      useful += thread.wall[node];
    }
  }
  use_.useful += useful;
  use_.most_useful = std::max(use_.most_useful, useful);
  ++use_.threads;
}

void TeamMeter::add_regions(const Thread& thread, bool is_worker) {
  if (thread.frames.empty()) return;
  const PlacedProfile& placed = thread.placed;
  std::vector<double> inclusive = thread.wall;
  for (Node node = inclusive.size() - 1; node != kRoot; --node) {
    inclusive[placed.parents[node]] += inclusive[node];
    const RegionFrame& frame = thread.frames[node];
    const bool is_busy = placed.activities[node] != ActivityKind::kOpenMp || frame.on_lock;
    if (thread.outer_openers[node] == PathId::kNone) {
      if (is_worker && is_busy && (frame.nesting > 0 || frame.is_partial)) {
        unplaced_work_ += thread.wall[node];
      }
      continue;
    }
    Opening& opening = openings_[thread.outer_openers[node]];
    if (!is_worker) opening.open += thread.wall[node];
    if (is_busy) opening.busy += thread.wall[node];
    if (frame.entry != node || frame.nesting != 1 || inclusive[node] <= opening.entry_time)
      continue;
    opening.entry_time = inclusive[node];
    opening.function = namer_.functions(placed.sites[node]).front();
    opening.place = placed.places[node];
    const std::span<const SiteId> call = namer_.sites(placed.sites[frame.outer_opener]);
    if (!call.empty()) opening.opened_at = names_[call.back()].source;
  }
}

/// A call such as omp_get_wtime() enters the runtime, but opens no region.
bool TeamMeter::is_in_region(const Thread& thread, Node node) const {
  if (thread.frames.empty()) return false;
  const auto opening = openings_.find(thread.outer_openers[node]);
  return opening != openings_.end() && opening->second.function;
}

double TeamMeter::time_in_regions(const Thread& thread) const {
  double time = 0;
  for (Node node = 0; node < thread.frames.size(); ++node) {
    if (is_in_region(thread, node)) time += thread.wall[node];
  }
  return time;
}

void TeamMeter::measure_mpi(const Thread& primary) {
  const std::vector<bool> setup = find_mpi_setup(primary.placed, namer_, names_);
  for (Node node = 0; node < primary.wall.size(); ++node) {
    const bool in_mpi = primary.placed.activities[node] == ActivityKind::kMpi;
    (in_mpi ? use_.in_mpi : use_.outside_mpi) += primary.wall[node];
    if (!setup[node]) use_.elapsed += primary.wall[node];
  }
}

double TeamMeter::share_before_team(const Thread& primary) const {
  double before_team = -team_life_;
  double early = 0;
  for (Node node = 0; node < primary.seen_early.size(); ++node) {
    before_team += primary.wall[node];
    if (primary.seen_early[node]) early += primary.wall[node];
  }
  return early > 0 ? std::clamp(before_team / early, 0.0, 1.0) : 0;
}

void TeamMeter::charge_serial_code(const Thread& primary, double workers,
                                   std::vector<Charge>& charges) {
  const PlacedProfile& placed = primary.placed;
  std::vector<bool> opens(placed.parents.size());
  std::set<FunctionId> openers;
  for (Node node = primary.frames.size(); node-- > 1;) {
    if (is_in_region(primary, node)) {
      opens[primary.frames[node].outer_opener] = true;
    } else if (opens[node]) {
      opens[placed.parents[node]] = true;
      for (const FunctionId function : namer_.functions(placed.sites[node]))
        openers.insert(function);
    }
  }
  const std::vector<std::optional<SiteId>> sections =
      find_sections(placed, openers, namer_, names_);
  const std::vector<bool> setup = find_mpi_setup(placed, namer_, names_);
  const double early_share = share_before_team(primary);
  std::map<SiteId, SerialCode> by_site;
  for (Node node = 0; node < primary.wall.size(); ++node) {
    const double idle = workers * primary.wall[node];
    if (idle == 0 || setup[node] || is_in_region(primary, node)) continue;
    charges.push_back({placed.places[node], idle});
    if (placed.activities[node] == ActivityKind::kMpi) {
      use_.idle_during_mpi += idle;
      continue;
    }
    use_.idle_in_serial_code += idle;
    const std::optional<SiteId>& section = sections[node];
    if (!section) continue;
    by_site[*section].idle += idle;
    if (early_share > 0 && primary.seen_early[node]) {
      by_site[*section].before_team += early_share * idle;
    }
  }
  std::map<FunctionId, std::pair<SerialCode, double>> codes;
  for (const auto& [site, part] : by_site) {
    auto& [code, most] = codes[names_[site].function];
    code.function = names_[site].function;
    code.idle += part.idle;
    code.gain += part.idle / (workers + 1);
    code.before_team += part.before_team;
    if (part.idle > most) code.source = names_[site].source;
    most = std::max(most, part.idle);
  }
  for (const auto& entry : codes) use_.serial.push_back(entry.second.first);
}

void TeamMeter::charge_regions(double team_size, std::vector<Charge>& charges) {
  // Sampling noise makes some differences negative. The sum has no such bias, and sets the scale.
  double all_idle = -unplaced_work_;
  double positive_idle = 0;
  for (const auto& [path, opening] : openings_) {
    if (!opening.function) continue;
    all_idle += team_size * opening.open - opening.busy;
    positive_idle += std::max(team_size * opening.open - opening.busy, 0.0);
  }
  use_.idle_in_regions = std::max(all_idle, 0.0);
  const double scale = positive_idle > 0 ? use_.idle_in_regions / positive_idle : 0;
  std::map<FunctionId, ParallelRegion> regions;
  for (const auto& [path, opening] : openings_) {
    if (!opening.function) continue;
    const double idle = scale * std::max(team_size * opening.open - opening.busy, 0.0);
    charges.push_back({opening.place, idle});
    ParallelRegion& region =
        regions.try_emplace(*opening.function, ParallelRegion{*opening.function, opening.opened_at})
            .first->second;
    region.thread_time += team_size * opening.open;
    region.idle += idle;
    region.gain += idle / team_size;
  }
  for (const auto& entry : regions) use_.regions.push_back(entry.second);
}

ParallelUse TeamMeter::finish(std::vector<Charge>& charges) {
  if (callers_.empty()) return {};
  std::vector<const Thread*> primaries;
  for (const Thread& thread : callers_) {
    if (workers_ > 0 && time_in_regions(thread) > 0) primaries.push_back(&thread);
  }
  if (primaries.empty()) primaries.push_back(&callers_.front());
  measure_mpi(*primaries.front());
  for (const Thread* primary : primaries) add_useful_time(*primary);
  if (workers_ == 0) return use_;
  // No profile says which thread created a worker.
  const double workers_each = static_cast<double>(workers_) / primaries.size();
  for (const Thread* primary : primaries) charge_serial_code(*primary, workers_each, charges);
  charge_regions(workers_each + 1, charges);
  keep_most_idle(use_.serial);
  keep_most_idle(use_.regions);
  return use_;
}

}  // namespace hpcsample::report
