#pragma once

#include <vector>

#include "output/analysis/timeline.hpp"

namespace hpcsample::report {

struct PhasePart {
  FunctionId function{};  ///< As in TimelineKey.
  ActivityKind activity = ActivityKind::kComputing;
  double share = 0;  ///< From 0 to 1.
};

/// A stretch of the run in which the same functions ran.
struct Phase {
  double from = 0;  ///< In seconds from the start of the run.
  double to = 0;
  std::vector<PhasePart> parts;  ///< The largest few, the largest first.
};

/// A function that takes ever more of the work, step by step.
struct GrowingCost {
  FunctionId function{};
  double from = 0;
  double to = 0;
  double first_share = 0;  ///< Of the work in the first quarter of that time, from 0 to 1.
  double last_share = 0;
  double total = 0;  ///< Its value in that time.
};

/// They are told by wall time if that was measured, leaving out threads that wait for others of
/// their process. One phase covers a steady run, and a measurement without slices has none.
std::vector<Phase> find_phases(const Dataset& data);
/// The largest first.
std::vector<GrowingCost> find_growing_costs(const Dataset& data, std::size_t metric);

/// The same for functions of which one sample weighs `quantum`.
std::vector<Phase> find_phases(const std::vector<FunctionOverTime>& functions, const TimeAxis& axis,
                               double quantum);
std::vector<GrowingCost> find_growing_costs(const std::vector<FunctionOverTime>& functions,
                                            const TimeAxis& axis, double quantum);

}  // namespace hpcsample::report
