#include "fnbounds/segment.hpp"

#include <elf.h>
#include <unistd.h>

namespace hpcsample::fnbounds {

bool Segment::executable() const { return (flags & PF_X) != 0; }

std::optional<LoadBias> load_bias(std::span<const Segment> segments, RuntimeAddr start,
                                  std::uint64_t size, std::uint64_t offset) {
  const auto page_mask = static_cast<std::uint64_t>(getpagesize()) - 1;
  // lld and mold pack several segments into one page of the file, each at another address, so
  // overlap alone does not tell which of them was mapped.
  const Segment* best = nullptr;
  int best_score = -1;
  for (const Segment& segment : segments) {
    if (segment.offset >= offset + size || segment.offset + segment.size <= offset) continue;
    const std::uint64_t end = (segment.offset + segment.size + page_mask) & ~page_mask;
    const int score = (segment.executable() ? 4 : 0) +
                      ((segment.offset & ~page_mask) == offset ? 2 : 0) +
                      (end == offset + size ? 1 : 0);
    if (score > best_score) {
      best = &segment;
      best_score = score;
    }
  }
  if (best == nullptr) return std::nullopt;
  return LoadBias{raw(start) - offset + best->offset - best->address};
}

}  // namespace hpcsample::fnbounds
