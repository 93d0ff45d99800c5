#include "tracer/mpi/selection.hpp"

#include <cstdint>
#include <functional>

namespace hpcsample::mpi {
namespace {

/// Evenly spread over [0, 1), by SplitMix64's mixing function.
double draw_for(std::string_view launch, int rank) {
  std::uint64_t bits =
      std::hash<std::string_view>{}(launch) + static_cast<std::uint64_t>(rank) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return static_cast<double>((bits ^ bits >> 31) >> 11) * 0x1p-53;
}

}  // namespace

bool Selection::includes(int rank, std::optional<int> local_rank, std::string_view launch) const {
  if (ranks && !ranks->contains(rank)) return false;
  if (local_ranks && local_rank && !local_ranks->contains(*local_rank)) return false;
  return draw_for(launch, rank) < fraction;
}

bool Selection::is_first(int rank, std::optional<int> local_rank, std::string_view launch) const {
  // Another rank's local rank is not known here. It is its rank on the first host, as launchers
  // fill hosts one after the other by default.
  for (int lower = 0; lower < rank; ++lower) {
    if (includes(lower, local_rank ? std::optional(lower) : std::nullopt, launch)) return false;
  }
  return true;
}

cli::NumberSet Selection::missing(const cli::NumberSet& present, int size) const {
  cli::NumberSet absent;
  if (local_ranks || fraction < 1) return absent;
  for (int rank = 0; rank < size; ++rank) {
    if (!present.contains(rank) && (!ranks || ranks->contains(rank))) absent.insert(rank);
  }
  return absent;
}

std::string describe_ranks(const cli::NumberSet& ranks) {
  return (ranks.size() == 1 ? "rank " : "ranks ") + ranks.text();
}

}  // namespace hpcsample::mpi
