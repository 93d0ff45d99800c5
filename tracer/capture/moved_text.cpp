#include "tracer/capture/moved_text.hpp"

#include <elf.h>

#include <algorithm>

#include "fnbounds/base/bytes.hpp"

namespace hpcsample::tracer {
namespace {

constexpr std::uint64_t kComparedBytes = 4096;

std::optional<Mapping> mapping_at_or_above(MappingList& list, pid_t task, std::uint64_t address) {
  Mapping mapping;
  const QueryResult result = list.query(task, address, mapping);
  if (result == QueryResult::kFound) return mapping;
  const auto listing = list.listing();
  const Mapping* listed = result == QueryResult::kFailed ? listing->at_or_above(address) : nullptr;
  return listed != nullptr ? std::optional(*listed) : std::nullopt;
}

bool holds_segment(const MappingOwner& owner, const Extent& code, const fnbounds::Segment& text,
                   LoadBias bias, int file) {
  const std::uint64_t loaded_at = bias.bytes + text.address;
  const std::uint64_t start = std::max(code.start, loaded_at);
  const std::uint64_t end = std::min(code.end, loaded_at + text.size);
  if (!text.executable() || start >= end) return false;
  const std::string expected =
      read_at(file, text.offset + (start - loaded_at), std::min(end - start, kComparedBytes));
  return !expected.empty() && expected == owner.memory->copy(owner.task, start, expected.size());
}

}  // namespace

std::vector<fnbounds::Segment> loaded_segments(std::string_view first_page) {
  const auto header = fnbounds::load<Elf64_Ehdr>(first_page).value_or(Elf64_Ehdr{});
  std::vector<fnbounds::Segment> segments;
  for (std::uint64_t i = 0; i < header.e_phnum; ++i) {
    const auto entry =
        fnbounds::load<Elf64_Phdr>(first_page, header.e_phoff + i * sizeof(Elf64_Phdr));
    if (!entry || entry->p_type != PT_LOAD) continue;
    segments.push_back({entry->p_vaddr, entry->p_offset, entry->p_filesz, entry->p_flags});
  }
  return segments;
}

std::optional<Mapping> file_around(MappingList& list, pid_t task, const Extent& code,
                                   std::string_view program) {
  constexpr int kMostMovedSegments = 4;  // Its data may have been moved too.
  std::optional<Mapping> next = mapping_at_or_above(list, task, code.end);
  for (int step = 0; step < kMostMovedSegments && next; ++step) {
    const bool is_program = !program.empty() && next->path == program;
    if (is_program || (next->extent.inode != 0 && !next->deleted)) {
      // Generated code lies below some file too, but then below its first page. lld may put all
      // segments of a small program into that page.
      const bool is_inside =
          next->extent.offset > 0 || (is_program && next->extent.start == code.end);
      return is_inside ? next : std::nullopt;
    }
    next = mapping_at_or_above(list, task, next->extent.end);
  }
  return std::nullopt;
}

std::optional<MovedText> find_moved_text(const MappingOwner& owner, const Extent& code,
                                         const Mapping& neighbour) {
  const UniqueFd file = reopen_for_reading(find_mapped_file(owner, neighbour).handle.get());
  const std::string header = read_at(file.get(), 0, 4096);
  if (!header.starts_with(ELFMAG)) return std::nullopt;
  const std::vector<fnbounds::Segment> segments = loaded_segments(header);
  const Extent& known = neighbour.extent;
  // Segments can share a page of the file, so each that the neighbour may show is tried.
  for (const fnbounds::Segment& shown : segments) {
    if (shown.offset >= known.offset + known.size() || shown.offset + shown.size <= known.offset) {
      continue;
    }
    const LoadBias bias{known.start - known.offset + shown.offset - shown.address};
    for (const fnbounds::Segment& text : segments) {
      if (holds_segment(owner, code, text, bias, file.get())) {
        return MovedText{bias, code.start - bias.bytes - text.address + text.offset};
      }
    }
  }
  return std::nullopt;
}

}  // namespace hpcsample::tracer
