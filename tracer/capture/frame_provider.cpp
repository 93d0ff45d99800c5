#include "tracer/capture/frame_provider.hpp"

#include <algorithm>

namespace hpcsample::tracer {

std::optional<std::size_t> SplicedPath::frame_holding(RuntimeAddr address,
                                                      std::size_t first) const {
  for (std::size_t index = first; index < ranges_.size(); ++index) {
    if (ranges_[index].contains(address)) return index;
  }
  return std::nullopt;
}

void SplicedPath::insert_callees(std::size_t caller, std::span<const Frame> frames) {
  const auto at = static_cast<std::ptrdiff_t>(std::min(caller, ranges_.size()));
  path_.frames.insert(path_.frames.begin() + at, frames.begin(), frames.end());
  ranges_.insert(ranges_.begin() + at, frames.size(), {});
}

}  // namespace hpcsample::tracer
