#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "output/analysis/dataset.hpp"

namespace hpcsample::report {

/// How work is shared out over too many ranks or hosts to list.
struct Distribution {
  struct Item {
    std::string name;
    std::string host;  ///< Of a rank.
    double work = 0;
  };

  std::size_t count = 0;
  double least = 0;
  double median = 0;
  double most = 0;
  /// How many items fall into each of some equal steps from `least` to `most`.
  std::vector<std::size_t> histogram;
  /// Those with far more or less work than the others, the farthest from the median first.
  std::vector<Item> outliers;
};

Distribution distribution_over_ranks(const Dataset& data, std::size_t metric);
/// A host's work is the mean of its ranks', so that one with fewer ranks does not stand out.
Distribution distribution_over_hosts(const Dataset& data, std::size_t metric);

}  // namespace hpcsample::report
