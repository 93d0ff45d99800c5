#pragma once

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
  double before = 0;
  double after = 0;
  double noise = 0;  ///< Sampling alone gives a smaller difference 99 times in 100.

  [[nodiscard]] double difference() const { return after - before; }
  [[nodiscard]] bool within_noise() const;
};

struct ComparedRun {
  std::string directory;
  Overview overview;
  std::size_t workers = 1;
  double scale = 1;  ///< Its values were multiplied by this.
};

struct ChangeRow {
  Node node = kNoNode;  ///< Unset in a function's row.
  TextId name{};
  Change self;
  Change inclusive;
};

/// Two runs' call paths, matched by their functions' names alone.
struct Comparison {
  static constexpr std::size_t kBefore = 0;
  static constexpr std::size_t kAfter = 1;

  MetricInfo metric;
  Scaling scaling = Scaling::kNone;
  std::string worker_noun;  ///< "rank" or "thread".
  ComparedRun before;
  ComparedRun after;
  NameTable names;
  CallTree tree{2};  ///< Its metrics are kBefore and kAfter.
  std::vector<std::string> caveats;
  Change total;
  std::vector<ChangeRow> paths;      ///< A row a node, largest change of the exclusive value first.
  std::vector<ChangeRow> functions;  ///< In the same order.
};

/// `metric` is as for Dataset::choose_metric(). Frames below `depth` count as their caller.
/// Throws Error.
Comparison compare(const Dataset& before, const Dataset& after, const std::string& metric,
                   Scaling scaling, std::size_t depth = SIZE_MAX);

}  // namespace hpcsample::report
