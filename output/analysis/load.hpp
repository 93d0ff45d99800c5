#pragma once

#include <deque>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "output/analysis/dataset.hpp"
#include "output/pack/open_measurement.hpp"

namespace hpcsample::report {

/// Which data to read. An empty test accepts everything.
struct ProfileSelection {
  std::function<bool(int)> rank;
  std::function<bool(int)> thread;
  std::function<bool(std::uint32_t pid, const std::string& program)> process;
  /// Keeps only the paths that pass through a function whose name it accepts.
  std::function<bool(const std::string&)> focus;
  WindowRequest window;
  /// Keeps only the paths that start with these names: at their outermost frame, or else where
  /// `focus` first accepts one. A `;` in a name is written `:`.
  std::vector<std::string> path;
  bool all_threads = false;  ///< Also idle helper threads and the launcher.
  bool raw_paths = false;    ///< Leaves OpenMP workers' paths as they were measured.
  bool idle_metric = false;  ///< Adds kOpenMpIdle, if the run has OpenMP teams.
  std::string description;
};

enum class TraceDetail : std::uint8_t {
  kNone,
  kOverview,  ///< For the web page: a bounded number of points, and ThreadSummary::values.
  kFull,
};

struct LoadOptions {
  ProfileSelection selection;
  TraceDetail traces = TraceDetail::kNone;
  std::function<void(std::size_t done, std::size_t total)> progress;
  /// Who shares the work. All of them call load(), and only the first gets the Dataset. Null: this
  /// process, on all its CPUs.
  output::Peers* peers = nullptr;
  std::string* kept_names = nullptr;  ///< Gets NameResolver::kept_names().
  bool region_lines = true;  ///< False keeps lines, which an edit moves, out of regions' names.
  std::set<std::string> single_profiles;  ///< Of a directory that holds one, no others are read.
};

/// Merges the profiles of measurement directories and merged files. A file that cannot be read is
/// listed in Dataset::skipped. Throws Error if none can be, or if the selection matches nothing.
Dataset load(const std::vector<std::string>& directories, const LoadOptions& options = {});
Dataset load_opened(const std::deque<output::OpenMeasurement>& measurements,
                    const LoadOptions& options);

}  // namespace hpcsample::report
