#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "output/analysis/dataset.hpp"
#include "output/analysis/overview.hpp"

namespace hpcsample::report {

enum class Scaling : std::uint8_t {
  kNone,
  kStrong,  ///< The same problem on more workers: ideally the sum over workers stays the same.
  kWeak,    ///< The same problem a worker: ideally each worker's value stays the same.
};

struct Change {
  double before = 0;  ///< The mean of that side's runs.
  double after = 0;
  double noise = 0;  ///< Chance alone gives a smaller difference 99 times in 100.

  [[nodiscard]] double difference() const { return after - before; }
  [[nodiscard]] bool within_noise() const;
};

/// One side: a run, or several of the same.
struct ComparedRun {
  std::string directory;  ///< Of the first run.
  Overview overview;      ///< Of the first run, but with the mean of the elapsed times.
  std::size_t runs = 1;
  std::string incomplete;  ///< The directory of a run that was not wholly saved or read, if any.
  std::size_t workers = 1;
  double scale = 1;  ///< Its values were multiplied by this.
};

struct ChangeRow {
  Node node = kNoNode;  ///< Unset in a function's row.
  TextId name{};
  Change self;
  Change inclusive;
};

/// The outcome of --fail-above.
struct Verdict {
  double limit_percent = 0;
  bool failed = false;
  std::vector<std::size_t> grew;  ///< If it failed: indices into Comparison::functions.
};

/// Two sides' call paths, matched by their functions' names, as names_across_runs() gives them.
struct Comparison {
  static constexpr std::size_t kBefore = 0;
  static constexpr std::size_t kAfter = 1;

  MetricInfo metric;
  Scaling scaling = Scaling::kNone;
  std::string worker_noun;  ///< "rank" or "thread".
  ComparedRun before;
  ComparedRun after;
  NameTable names;
  SiteId smaller_paths = names.add_placeholder(kSmallerPaths);  ///< For views that merge some.
  CallTree tree{2};       ///< Its metrics are kBefore and kAfter.
  std::string selection;  ///< As in Dataset.
  std::vector<std::string> caveats;
  Change total;
  std::vector<ChangeRow> paths;      ///< A row a node, largest change of the exclusive value first.
  std::vector<ChangeRow> functions;  ///< In the same order.
  std::optional<Verdict> verdict;
};

/// `metric` is as for Dataset::choose_metric(). Frames below `depth` count as their caller.
/// Each side has at least one run. Throws Error.
Comparison compare(std::span<const Dataset> before, std::span<const Dataset> after,
                   const std::string& metric, Scaling scaling, std::size_t depth = SIZE_MAX);

}  // namespace hpcsample::report
