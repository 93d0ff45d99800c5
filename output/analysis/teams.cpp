#include "output/analysis/teams.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "output/analysis/trace_loader.hpp"

namespace hpcsample::report {
namespace {

std::string process_key(const ProfileFile& file) {
  return fmt::format("{}/{}/{}", file.rank, file.directory, file.process);
}

/// Wall time if there is any: a caller's CPU time lacks its waits for the workers.
std::vector<double> times_by_node(const output::Profile& profile) {
  std::vector<double> times = values_by_node(profile, kRealTime);
  if (times.empty() && !profile.values.empty()) {
    times = values_by_node(profile, profile.metrics[profile.values.front().metric].name);
  }
  times.resize(profile.nodes.size());
  return times;
}

/// Nodes get their ids in the order in which they are first sampled.
std::vector<bool> find_early_nodes(const output::Profile& profile,
                                   const std::vector<RegionFrame>& frames) {
  std::uint32_t first_in_runtime = UINT32_MAX;
  for (Node node = 0; node < frames.size(); ++node) {
    if (frames[node].opener == kNoNode) continue;
    first_in_runtime = std::min(first_in_runtime, profile.nodes[node].id);
  }
  std::vector<bool> early(frames.size());
  for (Node node = 0; node < early.size(); ++node) {
    early[node] = profile.nodes[node].id < first_in_runtime;
  }
  return early;
}

}  // namespace

bool Teams::meet(const ProfileFile& file, const output::Profile& profile,
                 const PlacedProfile& placed) {
  std::string key = process_key(file);
  if (!process_ || process_->key != key) {
    end_process();
    process_.emplace(std::move(key), namer_, data_.names);
  }
  Process& process = *process_;
  met_ = {};
  if (std::find(placed.activities.begin(), placed.activities.end(), ActivityKind::kOpenMp) ==
      placed.activities.end()) {
    return false;
  }
  met_.times = times_by_node(profile);
  met_.frames = find_region_frames(profile, placed, namer_, data_.names);
  met_.in_pool = find_worker_frames(profile, placed, met_.times, namer_, data_.names);
  if (met_.in_pool.empty()) meet_caller(process, file, profile, placed);
  return !met_.in_pool.empty() && process.team_matters;
}

void Teams::meet_caller(Process& process, const ProfileFile& file, const output::Profile& profile,
                        const PlacedProfile& placed) {
  // A library that used its threads once should not fill the report with their waits.
  constexpr double kLeastShareInRegions = 0.01;
  met_.outer_openers = process.callers.learn(placed, met_.frames, met_.times, false);
  double in_runtime = 0;
  bool opens_regions = false;
  for (Node node = 0; node < met_.frames.size(); ++node) {
    const RegionFrame& frame = met_.frames[node];
    if (frame.outer_opener == kNoNode) continue;
    in_runtime += met_.times[node];
    opens_regions = opens_regions || frame.nesting > 0;
    const output::ProfileNode& opener = profile.nodes[frame.outer_opener];
    if (frame.opener == placed.parents[node] && opener.kind == output::NodeKind::kFrame &&
        profile.modules[opener.module].path == profile.program_path) {
      process.team_matters = true;
    }
  }
  const double all = std::accumulate(met_.times.begin(), met_.times.end(), 0.0);
  if (in_runtime > kLeastShareInRegions * all) process.team_matters = true;
  if (!opens_regions) return;
  // With several primaries, the time alone does not tell whose region a worker is in.
  const bool needs_timeline =
      ++process.primaries == 1 && profile.trace_end != 0 && process.callers.has_several_callers();
  process.timeline =
      needs_timeline ? RegionTimeline(file.path, profile, met_.outer_openers) : RegionTimeline();
}

void Teams::add(const ProfileFile& file, output::Profile& profile, const PlacedProfile& placed,
                std::size_t process_index) {
  graft_.reset();
  in_team_ = false;
  if (!process_ || process_->key != process_key(file)) return;
  Process& process = *process_;
  if (!process.index) process.first_thread = data_.threads.size();
  process.index = process_index;
  in_team_ = !met_.frames.empty();
  if (!met_.in_pool.empty()) return add_worker(process, file, profile, placed);
  if (profile.thread != 0 && met_.frames.empty()) return;
  std::vector<double> wall = values_by_node(profile, kRealTime);
  if (wall.empty()) return;
  std::vector<bool> early = find_early_nodes(profile, met_.frames);
  process.meter.add_caller({placed, std::move(wall), std::move(met_.frames),
                            std::move(met_.outer_openers), std::move(early)});
}

void Teams::add_worker(Process& process, const ProfileFile& file, output::Profile& profile,
                       const PlacedProfile& placed) {
  process.team_matters = true;
  WorkerGraft graft({profile, placed.sites, met_.frames, met_.in_pool, met_.times,
                     process.timeline.overlaps(file.path, profile)},
                    process.callers, namer_, labels());
  const auto exchange_trees = [&] {
    std::swap(profile.nodes, graft.nodes);
    std::swap(profile.values, graft.values);
    std::swap(profile.waits, graft.waits);
  };
  exchange_trees();
  placer_.place(profile, false, graft.sites);
  std::vector<RegionFrame> frames = find_region_frames(profile, placed, namer_, data_.names);
  if (std::any_of(frames.begin(), frames.end(),
                  [](const RegionFrame& frame) { return frame.nesting > 1; })) {
    process.callers.learn(placed, frames, times_by_node(profile), true);
  }
  if (std::vector<double> wall = values_by_node(profile, kRealTime); !wall.empty()) {
    process.meter.add_worker({placed, std::move(wall), std::move(frames), graft.outer_openers});
  }
  if (selection_.raw_paths) {
    exchange_trees();
    placer_.place(profile, false);
    return;
  }
  for (const EstimatedRegion& estimate : graft.estimates) {
    const auto known = std::find_if(
        process.estimates.begin(), process.estimates.end(),
        [&](const EstimatedRegion& other) { return other.function == estimate.function; });
    if (known == process.estimates.end()) {
      process.estimates.push_back(estimate);
    } else {
      known->work += estimate.work;
    }
  }
  measured_ = {.version = profile.version,
               .trace_begin = profile.trace_begin,
               .trace_end = profile.trace_end,
               .extras = profile.extras,
               .nodes = std::move(graft.nodes)};
  graft_ = std::move(graft);
}

std::vector<TracePoint> Teams::trace_of(const ProfileFile& file, const output::Profile& profile,
                                        const PlacedProfile& placed,
                                        std::size_t most_points) const {
  if (!graft_ || !process_) return load_trace(file.path, profile, placed, most_points);
  const WorkerGraft& graft = *graft_;
  const RegionTimeline& timeline = process_->timeline;
  return load_trace(file.path, measured_, placed, most_points, [&](Node node, std::uint64_t time) {
    const std::vector<WorkerGraft::Part>& parts = graft.parts(node);
    const PathId opener = parts.size() > 1 ? timeline.opener_at(time) : PathId::kNone;
    for (const WorkerGraft::Part& part : parts) {
      if (graft.outer_openers[part.node] == opener) return part.node;
    }
    return parts.empty() ? kRoot : parts.front().node;
  });
}

const GraftLabels& Teams::labels() {
  if (labels_) return *labels_;
  const auto label = [&](std::string_view name) {
    data_.names.add_function(
        {.name = data_.names.add_text(name), .role = {.activity = ActivityKind::kOpenMp}});
    return namer_.add_placeholder(name);
  };
  return labels_.emplace(GraftLabels{label("<OpenMP idle>"), label("<OpenMP, caller unknown>"),
                                     label("<OpenMP runtime>")});
}

void Teams::end_process() {
  if (!process_) return;
  Process& process = *process_;
  if (!process.index) return;
  ParallelUse& use = data_.processes[*process.index].parallel;
  // A part of a team says nothing about the whole.
  if (!selection_.thread) {
    std::vector<TeamMeter::Charge> charges;
    ParallelUse measured = process.meter.finish(charges);
    if (!selection_.focus && selection_.path.empty()) use = std::move(measured);
    if (!selection_.idle_metric) charges.clear();
    double idle = 0;
    for (const TeamMeter::Charge& charge : charges) {
      if (charge.place == kNoNode) continue;
      idle_by_place_.resize(data_.lines.size());
      idle_by_place_[charge.place] += charge.idle;
      idle += charge.idle;
    }
    if (idle > 0) idle_by_thread_.emplace_back(process.first_thread, idle);
  }
  use.estimates = std::move(process.estimates);
}

void Teams::finish() {
  end_process();
  process_.reset();
  const auto wall = data_.find_metric(kRealTime);
  if (idle_by_thread_.empty() || !wall) return;
  const std::size_t metric = data_.metrics.size();
  data_.metrics.push_back(
      {.name = std::string(kOpenMpIdle), .is_time = true, .quantum = data_.metrics[*wall].quantum});
  data_.lines.add_metric();
  data_.rank_balance.emplace_back();
  data_.thread_balance.emplace_back();
  for (Node place = 0; place < idle_by_place_.size(); ++place) {
    data_.lines.add(place, metric, idle_by_place_[place]);
  }
  for (const auto& [thread, idle] : idle_by_thread_) {
    data_.threads[thread].splits.resize(metric + 1);
    data_.threads[thread].splits[metric][ActivityKind::kOpenMp] = idle;
  }
}

}  // namespace hpcsample::report
