#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "output/analysis/region_callers.hpp"

namespace hpcsample::report {

/// From which call path a primary thread had a region open at each moment, by its trace. A trace
/// that cannot be read tells nothing here; the views that show traces report it.
class RegionTimeline {
 public:
  /// Nanoseconds by opener.
  using Overlap = std::map<PathId, double>;

  RegionTimeline() = default;
  /// `openers` has the outermost opener of each of the profile's nodes.
  RegionTimeline(const std::string& path, const output::Profile& primary,
                 const std::vector<PathId>& openers);

  [[nodiscard]] PathId opener_at(std::uint64_t time) const;
  /// For each node in a worker's trace: which regions were open while the worker was there.
  [[nodiscard]] std::unordered_map<Node, Overlap> overlaps(const std::string& path,
                                                           const output::Profile& worker) const;

 private:
  struct Change {
    std::uint64_t time = 0;
    PathId opener{};
  };

  [[nodiscard]] std::vector<Change>::const_iterator first_after(std::uint64_t time) const;

  std::vector<Change> changes_;
};

}  // namespace hpcsample::report
