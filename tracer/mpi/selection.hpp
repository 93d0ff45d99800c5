#pragma once

#include <optional>
#include <string_view>

#include "tracer/arguments/values.hpp"

namespace hpcsample::mpi {

/// Which ranks to profile. A rank must pass every part that is set.
struct Selection {
  std::optional<cli::NumberSet> ranks;
  std::optional<cli::NumberSet> local_ranks;
  double fraction = 1;

  /// The draw for `fraction` depends on `launch` and the rank alone, so all tracers of a launch
  /// agree on it without talking.
  [[nodiscard]] bool includes(int rank, std::optional<int> local_rank,
                              std::string_view launch) const;

  /// Whether no lower rank is selected, which makes this the one to print the summary.
  [[nodiscard]] bool is_first(int rank, std::optional<int> local_rank,
                              std::string_view launch) const;

  /// The ranks of a job of `size` that are certainly wanted, but not `present`.
  [[nodiscard]] cli::NumberSet missing(const cli::NumberSet& present, int size) const;
};

/// "rank 0" or "ranks 1-3".
std::string describe_ranks(const cli::NumberSet& ranks);

}  // namespace hpcsample::mpi
