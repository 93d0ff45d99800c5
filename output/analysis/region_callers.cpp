#include "output/analysis/region_callers.hpp"

#include <algorithm>
#include <numeric>
#include <set>

namespace hpcsample::report {

PathId RegionCallers::path_of(Node node, const PlacedProfile& placed,
                              const std::vector<RegionFrame>& frames, std::vector<PathId>& known) {
  std::vector<Node> missing;
  for (Node at = node; known[at] == PathId::kNone; at = placed.parents[at]) missing.push_back(at);
  for (; !missing.empty(); missing.pop_back()) {
    const Node at = missing.back();
    const PathId parent = known[at] = known[placed.parents[at]];
    const SiteRange sites = placed.sites[at];
    if (sites.count == 0) continue;
    const auto [path, added] =
        path_index_.find_or_add(pair_key(raw(parent), sites.first), paths_.size());
    known[at] = PathId{path};
    if (!added) continue;
    std::uint32_t functions = (*this)[parent].functions;
    for (const FunctionId function : namer_.functions(sites)) {
      const auto [next, is_new] =
          function_paths_.find_or_add(pair_key(functions, raw(function)), function_path_count_);
      if (is_new) ++function_path_count_;
      functions = next;
    }
    const Node outer = frames[at].outer_opener;
    paths_.push_back({parent, sites, functions, outer == kNoNode ? PathId::kNone : known[outer]});
  }
  return known[node];
}

RegionCallers::Step RegionCallers::add_step(Step from, std::span<const FunctionId> functions) {
  for (const FunctionId function : functions) {
    const auto [step, added] = steps_.try_emplace(pair_key(raw(from), raw(function)),
                                                  static_cast<Step>(step_totals_.size()));
    if (added) step_totals_.emplace_back();
    from = step->second;
  }
  return from;
}

RegionCallers::Step RegionCallers::step(Step from, std::span<const FunctionId> functions) const {
  for (const FunctionId function : functions) {
    const auto step = steps_.find(pair_key(raw(from), raw(function)));
    if (step == steps_.end()) return Step::kNone;
    from = step->second;
  }
  return from;
}

std::vector<PathId> RegionCallers::learn(const PlacedProfile& placed,
                                         const std::vector<RegionFrame>& frames,
                                         const std::vector<double>& times, bool is_worker) {
  std::vector<PathId> outer_openers(frames.size(), PathId::kNone);
  if (frames.empty()) return outer_openers;
  std::vector<double> inclusive = times;
  for (Node node = frames.size() - 1; node != kRoot; --node) {
    inclusive[placed.parents[node]] += inclusive[node];
  }
  std::vector<PathId> known(frames.size(), PathId::kNone);
  known[kRoot] = PathId::kEmpty;
  const auto path = [&](Node node) { return path_of(node, placed, frames, known); };
  std::vector<Step> steps(frames.size(), Step::kNone);
  for (Node node = 1; node < frames.size(); ++node) {
    const RegionFrame& frame = frames[node];
    const Node parent = placed.parents[node];
    if (frame.opener == kNoNode || inclusive[node] == 0) continue;
    outer_openers[node] = path(frame.outer_opener);
    if (frame.opener == parent && (!is_worker || frame.nesting > 0)) {
      openers_[path(parent)].time += inclusive[node];
    }
    if (frame.nesting <= (is_worker ? 1 : 0)) continue;
    Step from = steps[parent];
    const std::span<const FunctionId> functions = namer_.functions(placed.sites[node]);
    if (frame.entry == node) {
      openers_[path(frame.opener)].entered += inclusive[node];
      // A task may also run inside other tasks, but a worker takes it up at the outermost level.
      Region& region = regions_[functions.front()];
      if (frame.nesting > region.nesting) continue;
      if (frame.nesting < region.nesting) region = {frame.nesting};
      region.runtime_by_opener.try_emplace(path(frame.opener), path(parent));
      from = Step::kNone;
    } else if (from == Step::kNone) {
      continue;
    }
    const PathId opener = path(frames[frame.entry].opener);
    for (std::size_t index = 0; index < functions.size(); ++index) {
      from = add_step(from, functions.subspan(index, 1));
      for (StepTime* time :
           {&step_times_[pair_key(raw(from), raw(opener))], &step_totals_[raw(from)]}) {
        time->inclusive += inclusive[node];
        if (index + 1 == functions.size()) time->exclusive += times[node];
      }
    }
    steps[node] = from;
  }
  return outer_openers;
}

template <typename Test>
void RegionCallers::add_waiting_openers(std::vector<RegionCaller>& callers, Test accepts) const {
  for (const auto& [path, opener] : openers_) {
    if (opener.entered == 0 && accepts((*this)[path], opener)) {
      callers.push_back({path, PathId::kNone, opener.time});
    }
  }
}

/// A worker is taken to work as long as the primary did. What it worked beyond that is what the
/// primary waited for; the rest of that wait was for other workers, or the runtime's overhead.
void RegionCallers::weigh(std::vector<RegionCaller>& callers, Step region, double work) const {
  constexpr double kLeastShareOfWait = 0.01;  // No caller is ruled out.
  const auto wait_for_each_unit = [&](const RegionCaller& caller) {
    const Opener& opener = openers_.at(caller.opener);
    return opener.entered > 0 ? std::max(opener.time / opener.entered - 1, 0.0) : opener.time;
  };
  for (RegionCaller& caller : callers) caller.weight = wait_for_each_unit(caller);
  const std::vector<double> waits = weights(callers, region, region, false);
  const double all_waits = std::accumulate(waits.begin(), waits.end(), 0.0);
  const double beyond = work - step_totals_[raw(region)].inclusive;
  const double share = all_waits > 0 ? std::clamp(beyond / all_waits, kLeastShareOfWait, 1.0) : 0;
  for (RegionCaller& caller : callers) {
    caller.weight = share * caller.weight + (caller.runtime == PathId::kNone ? 0 : 1);
  }
}

CallerChoice RegionCallers::callers_of(FunctionId region, double work) const {
  CallerChoice choice;
  std::vector<RegionCaller>& callers = choice.callers;
  if (const auto known = regions_.find(region); known != regions_.end()) {
    std::set<std::uint32_t> calls;
    for (const auto& [path, runtime] : known->second.runtime_by_opener) {
      callers.push_back({path, runtime});
      if (path != PathId::kEmpty) calls.insert((*this)[path].sites.first);
    }
    add_waiting_openers(
        callers, [&](const Path& path, const Opener&) { return calls.contains(path.sites.first); });
    weigh(callers, step(Step::kNone, {&region, 1}), work);
    choice.is_estimate = known->second.nesting > 1;
  } else {
    // The primary had no part in the work. The compiler named the region after its function.
    const std::string& name = names_.name(region);
    const std::string_view owner = std::string_view(name).substr(0, name.find(" [OpenMP region"));
    add_waiting_openers(callers, [&](const Path& path, const Opener&) {
      const std::span<const FunctionId> functions = namer_.functions(path.sites);
      return owner.size() < name.size() && !functions.empty() &&
             names_.name(functions.back()) == owner;
    });
  }
  if (callers.empty()) {
    // A tail call has removed the region's function. The primary still had to wait for the work.
    add_waiting_openers(callers, [&](const Path& path, const Opener& opener) {
      return path.outer_opener == PathId::kNone && opener.time >= work / 2;
    });
    if (callers.size() > 1) callers.clear();
    choice.is_estimate = !callers.empty();
  }
  for (const RegionCaller& caller : callers) {
    if ((*this)[caller.opener].functions != (*this)[callers.front().opener].functions) {
      choice.is_estimate = true;
    }
  }
  return choice;
}

bool RegionCallers::has_several_callers() const {
  std::set<std::uint32_t> calls;
  return std::any_of(regions_.begin(), regions_.end(),
                     [](const auto& known) { return known.second.runtime_by_opener.size() > 1; }) ||
         std::any_of(openers_.begin(), openers_.end(), [&](const auto& known) {
           return !calls.insert((*this)[known.first].sites.first).second;
         });
}

std::vector<double> RegionCallers::weights(std::span<const RegionCaller> callers, Step region,
                                           Step step, bool exclusive) const {
  const auto value = [&](const StepTime& time) {
    return exclusive ? time.exclusive : time.inclusive;
  };
  const double usual_share =
      step == Step::kNone ? 1
                          : value(step_totals_[raw(step)]) / step_totals_[raw(region)].inclusive;
  std::vector<double> result;
  result.reserve(callers.size());
  for (const RegionCaller& caller : callers) {
    const auto time = step_times_.find(pair_key(raw(step), raw(caller.opener)));
    const double seen = time == step_times_.end() ? 0 : value(time->second);
    result.push_back(caller.weight * (caller.runtime == PathId::kNone ? usual_share : seen));
  }
  return result;
}

}  // namespace hpcsample::report
