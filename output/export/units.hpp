#pragma once

#include <cmath>

#include "output/analysis/reshape.hpp"
#include "output/analysis/view.hpp"

namespace hpcsample::report {

/// Rounds a series of values to whole units so that they add up to their rounded sum.
class WholeUnits {
 public:
  explicit WholeUnits(double units_per_value) : scale_(units_per_value) {}
  static WholeUnits microseconds_or_events(const MetricInfo& metric) {
    return WholeUnits(metric.is_time ? 1e6 : 1);
  }

  double next(double value) {
    if (value == 0) return 0;
    const double exact = value * scale_ + carry_;
    const double whole = std::floor(exact + 0.5);
    carry_ = exact - whole;
    return whole;
  }

 private:
  double scale_;
  double carry_ = 0;
};

inline Reshaped cut_as_requested(const CallTree& tree, const ViewRequest& request) {
  return cut(tree, request.metric, request.depth.value_or(SIZE_MAX),
             tree.total(request.metric) * request.min_percent.value_or(0) / 100);
}

}  // namespace hpcsample::report
