#pragma once

// To get huge pages, some programs and libraries copy a module's code to other memory, and move
// that to the code's own addresses. The list of mappings then has no file there.

#include <optional>
#include <string_view>
#include <vector>

#include "fnbounds/segment.hpp"
#include "tracer/capture/mapped_file.hpp"

namespace hpcsample::tracer {

struct MovedText {
  LoadBias bias;
  std::uint64_t file_offset = 0;  ///< Of the mapping's first byte.
};

/// The PT_LOAD entries of an ELF file.
std::vector<fnbounds::Segment> loaded_segments(std::string_view first_page);

/// The mapping of a file that follows `code`, if `code` lies in a gap of that file's image. It
/// touches no file. `program` is the path of the process's executable.
std::optional<Mapping> file_around(MappingList& list, pid_t task, const Extent& code,
                                   std::string_view program);

/// For a worker. Nothing unless `code` holds what the file of `neighbour` would have put there.
std::optional<MovedText> find_moved_text(const MappingOwner& owner, const Extent& code,
                                         const Mapping& neighbour);

}  // namespace hpcsample::tracer
