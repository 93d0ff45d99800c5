#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "output/analysis/dataset.hpp"

namespace hpcsample::report {

/// What all detectors go by. Times are in seconds.
///
/// They judge work by CPU time, which other jobs on the machine do not change, and only then turn
/// it into elapsed time.
struct RunFacts {
  /// Nothing for a run without a metric of time, or without any time.
  static std::optional<RunFacts> of(const Dataset& data);

  const Dataset& data;
  const NameTable& names;
  std::optional<std::size_t> wall;
  std::size_t cpu = 0;  ///< REALTIME, where no CPU time was measured.
  double elapsed = 0;
  double slowdown = 1;      ///< The wall time of computing, for each second of its CPU time.
  double least_saving = 0;  ///< What is worth a finding.
  double concurrency = 1;   ///< How many processes work at once.
  std::size_t ranks = 0;
  std::vector<ActivityKind> activities;  ///< By node of Dataset::lines.

  /// True if `seconds` of a metric are too many samples to be chance.
  [[nodiscard]] bool is_well_sampled(std::size_t metric, double seconds) const;
  /// How long the slowest thread takes over its part of `seconds`, which all threads together spend
  /// in `function`.
  [[nodiscard]] double on_slowest_thread(FunctionId function, std::size_t metric,
                                         double seconds) const;
  /// The ranks that run `function`, in words; empty without ranks.
  [[nodiscard]] std::string ranks_in(FunctionId function) const;
  /// False in the C and C++ libraries, their headers and the runtimes.
  [[nodiscard]] bool is_own_code(SiteId site) const;
  /// Where on a call path the user can act: the innermost own code with a source line, or else with
  /// a name. Nothing if the path has neither.
  [[nodiscard]] std::optional<SiteId> place_on(const std::vector<SiteId>& path) const;
  /// The same for the path to a node of Dataset::lines, or else its innermost own code, or the
  /// node.
  [[nodiscard]] SiteId caller_of(Node node) const;
  /// "CPU time" or "wall time".
  [[nodiscard]] std::string_view time_name(std::size_t metric) const;
  /// A value for --focus that finds the function, and the regions that it opens.
  [[nodiscard]] std::string focus_on(FunctionId function) const;
};

/// Null if nobody worked in `function`.
const Spread* work_spread(const Balance& balance, FunctionId function);

}  // namespace hpcsample::report
