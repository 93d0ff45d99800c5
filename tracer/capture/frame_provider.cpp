#include "tracer/capture/frame_provider.hpp"

#include <algorithm>
#include <utility>

#include "fnbounds/named_code.hpp"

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

void SplicedPath::replace(CallPath path, unwind::StackRanges ranges) {
  path_ = std::move(path);
  ranges_ = std::move(ranges);
}

bool has_interpreted_frames(const CallPath& path) {
  return std::any_of(path.frames.begin(), path.frames.end(),
                     [](const Frame& frame) { return frame.kind == FrameKind::kInterpreted; });
}

bool has_unread_frames(const CallPath& path) {
  return std::any_of(path.frames.begin(), path.frames.end(), [](const Frame& frame) {
    return frame.kind == FrameKind::kInterpreted && frame.function == fnbounds::NamedCode::kNotRead;
  });
}

}  // namespace hpcsample::tracer
