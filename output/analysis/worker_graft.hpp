#pragma once

#include <unordered_map>
#include <vector>

#include "output/analysis/parallel_summary.hpp"
#include "output/analysis/region_callers.hpp"
#include "output/analysis/region_timeline.hpp"

namespace hpcsample::report {

/// The frames that stand where a worker's path has no caller to stand under.
struct GraftLabels {
  SiteRange idle;     ///< Above its waits between regions.
  SiteRange unknown;  ///< Above the regions and tasks that no primary was seen to open.
  SiteRange runtime;  ///< For the runtime's frames, where no primary was seen inside the region.
};

/// An OpenMP worker's tree, with each region moved under the call paths that opened it. A node's
/// values are divided where there are several.
class WorkerGraft {
 public:
  struct Part {
    Node node = kNoNode;  ///< Of the grafted tree.
    double share = 0;
  };
  /// What it needs of the worker's measured profile. All vectors are indexed like its nodes.
  struct Worker {
    const output::Profile& profile;
    const std::vector<SiteRange>& sites;
    const std::vector<RegionFrame>& frames;
    const std::vector<bool>& in_pool;
    const std::vector<double>& times;
    std::unordered_map<Node, RegionTimeline::Overlap> overlaps;
  };

  WorkerGraft(const Worker& worker, const RegionCallers& callers, const SiteNamer& namer,
              const GraftLabels& labels);

  /// Where a measured node's values went, largest part first. Empty if nothing refers to it.
  [[nodiscard]] const std::vector<Part>& parts(Node measured) const { return parts_[measured]; }

  /// These stand for a Profile's. The callers' nodes are of kind kUnknown: only `sites` names them.
  std::vector<output::ProfileNode> nodes;
  std::vector<output::NodeValue> values;
  std::vector<output::NodeWait> waits;
  std::vector<SiteRange> sites;
  std::vector<PathId> outer_openers;  ///< By node; kNone outside known regions.
  std::vector<EstimatedRegion> estimates;

 private:
  class Builder;

  std::vector<std::vector<Part>> parts_;
};

}  // namespace hpcsample::report
