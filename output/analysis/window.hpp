#pragma once

#include <string>
#include <vector>

#include "output/analysis/dataset.hpp"
#include "output/analysis/profile_files.hpp"

namespace hpcsample::report {

/// The time window of each directory. Each end has moved to the nearest edge of a slice.
class Windows {
 public:
  /// If a window is asked for, this reads one profile of each process to find when the runs began
  /// and ended. Throws Error if a run has no slices, or lies wholly outside the window.
  Windows(const WindowRequest& request, const std::vector<std::string>& directories,
          const std::vector<ProfileFile>& files);

  /// False if nothing of the profile is left. Throws Error if it has no slices.
  bool narrow(const ProfileFile& file, output::Profile& profile) const;
  [[nodiscard]] const std::vector<UsedWindow>& used() const { return used_; }

 private:
  std::vector<output::TimeSpan> spans_;
  std::vector<UsedWindow> used_;
};

/// The slices of `run` whose middles lie in the window, or else the one that has its middle.
output::TimeSpan snap_to_slices(const WindowRequest& request, output::TimeSpan run);

/// Keeps the points within `window`. The trace still ends with a gap.
void clip_trace(std::vector<TracePoint>& trace, output::TimeSpan window);

/// A sentence for each window that was used.
std::vector<std::string> describe_windows(const Dataset& data);

}  // namespace hpcsample::report
