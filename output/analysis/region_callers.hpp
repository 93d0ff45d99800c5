#pragma once

#include <map>
#include <span>
#include <unordered_map>
#include <vector>

#include "output/analysis/key_index.hpp"
#include "output/analysis/region_frames.hpp"

namespace hpcsample::report {

/// A call path of one process, the same in all its threads.
enum class PathId : std::uint32_t { kEmpty = 0, kNone = UINT32_MAX };

/// A call path from which a region was opened.
struct RegionCaller {
  PathId opener{};   ///< Down to the call into the runtime.
  PathId runtime{};  ///< Down to the runtime's call of the region; kNone if no sample saw that.
  /// A worker's likely time in the region, for each unit that the primary spent inside. Where no
  /// sample saw the primary inside, that time itself.
  double weight = 0;
};

/// The callers among which the workers' time in a region is divided.
struct CallerChoice {
  std::vector<RegionCaller> callers;  ///< Empty if none is known.
  bool is_estimate = false;
};

/// What the primary threads of one process tell about the regions that they open. A region is known
/// by the function that the runtime calls.
class RegionCallers {
 public:
  /// A path of functions that starts at a region's own.
  enum class Step : std::uint32_t { kNone = UINT32_MAX };

  struct Path {
    PathId parent{};
    SiteRange sites;
    std::uint32_t functions = 0;  ///< Equal for paths that differ only in lines.
    PathId outer_opener = PathId::kNone;
  };

  RegionCallers(const SiteNamer& namer, const NameTable& names) : namer_(namer), names_(names) {}

  /// Returns each node's outermost opener. From a worker, whose paths must have been grafted, it
  /// takes only the regions nested in others.
  std::vector<PathId> learn(const PlacedProfile& placed, const std::vector<RegionFrame>& frames,
                            const std::vector<double>& times, bool is_worker);

  /// `work` is a worker's time in the region.
  [[nodiscard]] CallerChoice callers_of(FunctionId region, double work) const;
  [[nodiscard]] bool has_several_callers() const;
  [[nodiscard]] const Path& operator[](PathId path) const { return paths_[raw(path)]; }

  /// The step from `from`, or from the runtime if that is kNone. kNone if no primary took it.
  [[nodiscard]] Step step(Step from, std::span<const FunctionId> functions) const;
  /// A worker's likely time at `step`, which is a step of `region`, for each of `callers`. All zero
  /// if no primary was seen there.
  [[nodiscard]] std::vector<double> weights(std::span<const RegionCaller> callers, Step region,
                                            Step step, bool exclusive) const;

 private:
  struct Opener {
    double time = 0;     ///< In and below its call into the runtime.
    double entered = 0;  ///< The part of that in the regions and tasks that the runtime called.
  };
  struct Region {
    std::uint32_t nesting = UINT32_MAX;
    std::map<PathId, PathId> runtime_by_opener;
  };
  struct StepTime {
    double exclusive = 0;
    double inclusive = 0;
  };

  PathId path_of(Node node, const PlacedProfile& placed, const std::vector<RegionFrame>& frames,
                 std::vector<PathId>& known);
  Step add_step(Step from, std::span<const FunctionId> functions);
  void weigh(std::vector<RegionCaller>& callers, Step region, double work) const;
  /// The openers whose thread was seen only in the runtime, and that `accepts` takes.
  template <typename Test>
  void add_waiting_openers(std::vector<RegionCaller>& callers, Test accepts) const;

  const SiteNamer& namer_;
  const NameTable& names_;
  std::vector<Path> paths_{1};
  KeyIndex path_index_;
  KeyIndex function_paths_;
  std::uint32_t function_path_count_ = 1;
  std::map<PathId, Opener> openers_;
  std::unordered_map<FunctionId, Region> regions_;
  std::unordered_map<std::uint64_t, Step> steps_;
  std::unordered_map<std::uint64_t, StepTime> step_times_;  ///< By step and opener.
  std::vector<StepTime> step_totals_;                       ///< By step.
};

}  // namespace hpcsample::report
