#include "output/analysis/phases.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <optional>

namespace hpcsample::report {
namespace {

/// Lighter functions count as one.
constexpr std::size_t kFunctionsCompared = 48;
constexpr std::size_t kMostPhases = 6;
constexpr std::size_t kPartsOfAPhase = 3;
/// The share of their time that two phases spend in different functions, beyond sampling noise.
constexpr double kLeastDifference = 0.45;
constexpr double kLeastPhaseSamples = 12;
constexpr double kLeastPhaseShare = 0.025;

/// Neighbouring slices, and the samples that each function has in them.
struct SliceRun {
  std::size_t begin = 0;
  std::size_t end = 0;
  std::vector<double> samples;
  double total = 0;
};

struct Contrast {
  double difference = 0;  ///< Half the sum of the differences of all shares.
  double noise = 0;       ///< What that would be by chance.
  double cost = 0;        ///< How much is blurred if the two become one.
};

Contrast contrast_of(const SliceRun& one, const SliceRun& other) {
  Contrast contrast;
  if (one.total <= 0 || other.total <= 0) return contrast;
  const double variance = 1 / one.total + 1 / other.total;
  for (std::size_t index = 0; index < one.samples.size(); ++index) {
    const double share = (one.samples[index] + other.samples[index]) / (one.total + other.total);
    if (share == 0) continue;
    contrast.difference +=
        std::abs(one.samples[index] / one.total - other.samples[index] / other.total) / 2;
    contrast.noise +=
        std::sqrt(std::max(share * (1 - share), 0.0) * variance / (2 * std::numbers::pi));
  }
  contrast.cost = contrast.difference * contrast.difference / variance;
  return contrast;
}

bool waits_for_own_process(ActivityKind activity) {
  return is_waiting(activity) && activity != ActivityKind::kMpi;
}

/// Those that tell phases apart.
std::vector<const FunctionOverTime*> telling_functions(const std::vector<FunctionOverTime>& all) {
  std::vector<const FunctionOverTime*> functions;
  for (const FunctionOverTime& function : all) {
    if (!waits_for_own_process(function.activity) &&
        function.activity != ActivityKind::kNotSampled) {
      functions.push_back(&function);
    }
  }
  return functions;
}

/// Starts with a run for each slice, and joins the most similar neighbours until all differ.
std::vector<SliceRun> split_into_runs(const std::vector<const FunctionOverTime*>& functions,
                                      const TimeAxis& axis, double quantum) {
  std::vector<SliceRun> runs;
  for (std::size_t slice = 0; slice < axis.size(); ++slice) {
    SliceRun& run = runs.emplace_back(SliceRun{slice, slice + 1});
    run.samples.resize(std::min(functions.size(), kFunctionsCompared + 1));
    for (std::size_t index = 0; index < functions.size(); ++index) {
      const double samples = functions[index]->values[slice] / quantum;
      run.samples[std::min(index, kFunctionsCompared)] += samples;
      run.total += samples;
    }
  }
  const auto is_slight = [&](const SliceRun& run) {
    return run.total < kLeastPhaseSamples ||
           axis.edges[run.end] - axis.edges[run.begin] <
               kLeastPhaseShare * (axis.edges.back() - axis.edges.front()) ||
           // One slice in the middle may be no more than the edge between two phases.
           (run.end - run.begin < 2 && run.begin > 0 && run.end < axis.size());
  };
  std::vector<Contrast> contrasts;  // Between each run and the next.
  for (std::size_t index = 0; index + 1 < runs.size(); ++index) {
    contrasts.push_back(contrast_of(runs[index], runs[index + 1]));
  }
  while (runs.size() > 1) {
    std::optional<std::size_t> cheapest;
    for (std::size_t index = 0; index < contrasts.size(); ++index) {
      const Contrast& contrast = contrasts[index];
      const bool joins = runs.size() > kMostPhases || is_slight(runs[index]) ||
                         is_slight(runs[index + 1]) ||
                         contrast.difference - contrast.noise < kLeastDifference;
      if (joins && (!cheapest || contrast.cost < contrasts[*cheapest].cost)) cheapest = index;
    }
    if (!cheapest) break;
    const std::size_t at = *cheapest;
    SliceRun& run = runs[at];
    const SliceRun& next = runs[at + 1];
    run.end = next.end;
    run.total += next.total;
    for (std::size_t index = 0; index < run.samples.size(); ++index) {
      run.samples[index] += next.samples[index];
    }
    runs.erase(runs.begin() + static_cast<std::ptrdiff_t>(at) + 1);
    contrasts.erase(contrasts.begin() + static_cast<std::ptrdiff_t>(at));
    if (at > 0) contrasts[at - 1] = contrast_of(runs[at - 1], runs[at]);
    if (at < contrasts.size()) contrasts[at] = contrast_of(runs[at], runs[at + 1]);
  }
  return runs;
}

double sum_over(const std::vector<double>& values, std::size_t begin, std::size_t end) {
  return std::accumulate(values.data() + begin, values.data() + end, 0.0);
}

/// One function's samples among those of all work, slice by slice.
class Trend {
 public:
  Trend(const FunctionOverTime& function, const std::vector<double>& work, std::size_t begin,
        std::size_t end, double quantum) {
    for (std::size_t slice = begin; slice < end; ++slice) {
      own_.push_back(function.values[slice] / quantum);
      all_.push_back(work[slice] / quantum);
    }
  }

  [[nodiscard]] double share(std::size_t begin, std::size_t end) const {
    const double all = sum_over(all_, begin, end);
    return all > 0 ? sum_over(own_, begin, end) / all : 0;
  }

  /// The slope of its share in standard deviations, as in the Cochran-Armitage test.
  [[nodiscard]] double rise() const {
    const double all = sum_over(all_, 0, all_.size());
    double middle = 0;
    for (std::size_t slice = 0; slice < all_.size(); ++slice) {
      middle += static_cast<double>(slice) * all_[slice] / all;
    }
    double moment = 0;
    double spread = 0;
    for (std::size_t slice = 0; slice < all_.size(); ++slice) {
      const double offset = static_cast<double>(slice) - middle;
      moment += offset * own_[slice];
      spread += offset * offset * all_[slice];
    }
    return moment / std::sqrt(variance() * spread);
  }

  /// The same for the one sudden step that explains it best.
  [[nodiscard]] double best_step() const {
    double best = 0;
    for (std::size_t edge = 1; edge < all_.size(); ++edge) {
      const double before = sum_over(all_, 0, edge);
      const double after = sum_over(all_, edge, all_.size());
      if (before <= 0 || after <= 0) continue;
      best = std::max(best, (share(edge, all_.size()) - share(0, edge)) /
                                std::sqrt(variance() * (1 / before + 1 / after)));
    }
    return best;
  }

 private:
  [[nodiscard]] double variance() const {
    const double mean = share(0, all_.size());
    return std::max(mean * (1 - mean), 1e-9);
  }

  std::vector<double> own_;
  std::vector<double> all_;
};

std::optional<GrowingCost> judge_growth(const FunctionOverTime& function, const TimeAxis& axis,
                                        const std::vector<double>& work,
                                        const std::vector<SliceRun>& runs, double quantum) {
  constexpr std::size_t kLeastSlices = 8;
  constexpr double kLeastRise = 3.3;
  constexpr double kLeastLastShare = 0.02;
  constexpr double kLeastFactor = 1.8;
  // A step has the choice of its place, so by chance it fits a slope a little better.
  constexpr double kStepAdvantage = 10;
  // The phases in which it runs in earnest, and not just at their edge.
  std::size_t begin = axis.size();
  std::size_t end = 0;
  for (const SliceRun& run : runs) {
    const std::size_t margin = run.end - run.begin > 2 ? 1 : 0;
    if (sum_over(function.values, run.begin + margin, run.end - margin) < 0.02 * function.total) {
      continue;
    }
    begin = std::min(begin, run.begin);
    end = run.end;
  }
  if (end < begin + kLeastSlices || sum_over(work, begin, end) <= 0) return std::nullopt;
  const Trend trend(function, work, begin, end, quantum);
  const std::size_t size = end - begin;
  const GrowingCost cost{function.function,
                         axis.edges[begin],
                         axis.edges[end],
                         trend.share(0, size / 4),
                         trend.share(size - size / 4, size),
                         sum_over(function.values, begin, end)};
  const double rise = trend.rise();
  if (!(rise >= kLeastRise) || cost.last_share < kLeastLastShare ||
      cost.last_share < kLeastFactor * cost.first_share) {
    return std::nullopt;
  }
  const double step = trend.best_step();
  return step * step < rise * rise + kStepAdvantage ? std::optional(cost) : std::nullopt;
}

}  // namespace

std::vector<Phase> find_phases(const std::vector<FunctionOverTime>& functions, const TimeAxis& axis,
                               double quantum) {
  const std::vector<const FunctionOverTime*> telling = telling_functions(functions);
  if (telling.empty() || quantum <= 0) return {};
  std::vector<Phase> phases;
  for (const SliceRun& run : split_into_runs(telling, axis, quantum)) {
    Phase& phase = phases.emplace_back(Phase{axis.edges[run.begin], axis.edges[run.end]});
    for (const FunctionOverTime* function : telling) {
      const double samples = sum_over(function->values, run.begin, run.end) / quantum;
      if (samples <= 0) continue;
      phase.parts.push_back({function->function, function->activity, samples / run.total});
    }
    std::stable_sort(
        phase.parts.begin(), phase.parts.end(),
        [](const PhasePart& one, const PhasePart& other) { return one.share > other.share; });
    phase.parts.resize(std::min(phase.parts.size(), kPartsOfAPhase));
  }
  return phases;
}

std::vector<GrowingCost> find_growing_costs(const std::vector<FunctionOverTime>& functions,
                                            const TimeAxis& axis, double quantum) {
  if (quantum <= 0) return {};
  const std::vector<const FunctionOverTime*> telling = telling_functions(functions);
  std::vector<double> work(axis.size());
  for (const FunctionOverTime* function : telling) {
    if (is_waiting(function->activity) || function->activity == ActivityKind::kSleep) continue;
    for (std::size_t slice = 0; slice < axis.size(); ++slice)
      work[slice] += function->values[slice];
  }
  const std::vector<SliceRun> runs = split_into_runs(telling, axis, quantum);
  std::vector<GrowingCost> costs;
  for (std::size_t index = 0; index < std::min(telling.size(), kFunctionsCompared); ++index) {
    const FunctionOverTime& function = *telling[index];
    if (is_waiting(function.activity) || function.activity == ActivityKind::kSleep) continue;
    if (const auto cost = judge_growth(function, axis, work, runs, quantum)) costs.push_back(*cost);
  }
  return costs;
}

std::vector<Phase> find_phases(const Dataset& data) {
  const std::size_t metric = data.find_metric(kRealTime).value_or(0);
  const TimeAxis axis = TimeAxis::of(data);
  // A sleeper's samples count for nothing in the quantum, so a run that only waits has none.
  constexpr double kUsualPeriod = 0.005;
  const MetricInfo& info = data.metrics[metric];
  const double quantum = info.quantum == 0 && info.is_time ? kUsualPeriod : info.quantum;
  return find_phases(functions_over_time(data, axis, metric), axis, quantum);
}

std::vector<GrowingCost> find_growing_costs(const Dataset& data, std::size_t metric) {
  const TimeAxis axis = TimeAxis::of(data);
  return find_growing_costs(functions_over_time(data, axis, metric), axis,
                            data.metrics[metric].quantum);
}

}  // namespace hpcsample::report
