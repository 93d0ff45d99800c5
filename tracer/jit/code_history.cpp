#include "tracer/jit/code_history.hpp"

#include <algorithm>
#include <utility>

namespace hpcsample::tracer::jit {

void CodeHistory::add(CodePiece piece) {
  if (!piece.is_sound()) return;
  const std::uint64_t start = piece.start;
  const std::uint64_t end = piece.end();
  auto old = latest_.upper_bound(start);
  if (old != latest_.end() && old->second.start == start && old->second.end == end) {
    // One function may be in several listings, of which only some have its lines and tables.
    const CodePiece& known = old->second.entry->piece;
    if (known.start == start && known.name == piece.name) {
      if (!piece.call_frames) piece.call_frames = known.call_frames;
      if (piece.lines.empty()) {
        piece.lines = known.lines;
        piece.file = known.file;
      }
      if (piece.call_frames == known.call_frames && piece.lines == known.lines) return;
    }
  }
  Entry& entry = entries_.emplace_back(Entry{std::move(piece), {}});
  while (old != latest_.end() && old->second.start < end) {
    const Span span = old->second;
    old = latest_.erase(old);
    entry.replaced.push_back({std::max(span.start, start), std::min(span.end, end), span.entry});
    if (span.start < start) latest_[start] = {span.start, start, span.entry};
    if (span.end > end) latest_[span.end] = {end, span.end, span.entry};
  }
  latest_[end] = {start, end, &entry};
  const CodePiece& added = entry.piece;
  bytes_ += sizeof entry + added.name.size() + added.file.size() +
            added.lines.size() * sizeof(CodePiece::Line) +
            (entry.replaced.size() + 3) * sizeof(Span);
  if (added.call_frames) bytes_ += added.call_frames->size() / added.call_frames.use_count();
}

bool CodeHistory::overlaps(const CodePiece& piece) const {
  const auto next = latest_.upper_bound(piece.start);
  return next != latest_.end() && next->second.start < piece.end();
}

const CodePiece* CodeHistory::find(std::uint64_t address, Clock::time_point time) const {
  const auto latest = latest_.upper_bound(address);
  if (latest == latest_.end() || latest->second.start > address) return nullptr;
  const Entry* entry = latest->second.entry;
  const Entry* first_to_come = entry;
  while (entry->piece.since > time) {
    // Of the pieces that one reading brought, the last one holds.
    if (entry->piece.since < first_to_come->piece.since) first_to_come = entry;
    const auto older = std::partition_point(entry->replaced.begin(), entry->replaced.end(),
                                            [&](const Span& span) { return span.end <= address; });
    if (older == entry->replaced.end() || older->start > address) return &first_to_come->piece;
    entry = older->entry;
  }
  return &entry->piece;
}

}  // namespace hpcsample::tracer::jit
