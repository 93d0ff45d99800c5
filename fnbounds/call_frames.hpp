#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fnbounds/base/address.hpp"
#include "fnbounds/base/address_range.hpp"

namespace hpcsample::fnbounds {

class ElfFile;

/// A module's call-frame information in one shape, wherever it came from.
///
/// `image` is a small ELF file of two sections. Its `.eh_frame` holds every FDE of the module's
/// `.eh_frame` and `.debug_frame` with absolute addresses, and its `.eh_frame_hdr` always has a
/// search table. A section's address is its offset in the image. So neither libdw nor libunwind
/// meets a missing index, a compressed section or a file that changes under it.
struct CallFrames {
  std::string image;                 ///< Empty if the module has no FDE.
  std::vector<AddressRange> ranges;  ///< Ascending and disjoint.
};

/// `debug_file` may be null.
CallFrames collect_call_frames(const ElfFile& file, const ElfFile* debug_file);

struct FdeLocation {
  LinkAddr start;
  LinkAddr end;
  std::uint64_t offset;  ///< In the image.
};

std::optional<FdeLocation> find_fde(std::string_view image, LinkAddr address);

}  // namespace hpcsample::fnbounds
