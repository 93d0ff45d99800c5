#include "output/format/profile.hpp"

#include <numeric>

namespace hpcsample::output {

std::uint64_t SamplingStatistics::samples() const {
  return std::accumulate(samples_by_end.begin(), samples_by_end.end(), std::uint64_t{0});
}

SamplingStatistics& SamplingStatistics::operator+=(const SamplingStatistics& other) {
  for (std::size_t end = 0; end < samples_by_end.size(); ++end) {
    samples_by_end[end] += other.samples_by_end[end];
  }
  scanned += other.scanned;
  lost += other.lost;
  frames += other.frames;
  polls += other.polls;
  threads += other.threads;
  // Times may come from any file, so their sums wrap rather than overflow.
  const auto add = [](std::chrono::nanoseconds& sum, std::chrono::nanoseconds more) {
    sum = std::chrono::nanoseconds(static_cast<std::uint64_t>(sum.count()) + more.count());
  };
  add(held, other.held);
  add(covered, other.covered);
  add(long_slice_cpu, other.long_slice_cpu);
  add(long_slice_kernel, other.long_slice_kernel);
  return *this;
}

}  // namespace hpcsample::output
