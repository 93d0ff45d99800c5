#pragma once

#include <cstdint>
#include <string>

#include "output/analysis/dataset.hpp"

namespace hpcsample::report {

/// Whole numbers as LEB128 in Base64: a third of their size in JSON, and quicker to read.
class PackedNumbers {
 public:
  void add(std::uint64_t number);
  /// A metric's value, in the units of units_per_value().
  void add(double value, const MetricInfo& metric);
  [[nodiscard]] std::string text() const;

 private:
  std::string bytes_;
};

/// Nanoseconds, or thousandths of an event, since scaled counts are not whole.
inline double units_per_value(const MetricInfo& metric) { return metric.is_time ? 1e9 : 1e3; }

}  // namespace hpcsample::report
