#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "output/pack/record.hpp"

/// A merged file is a header, compressed pieces, and a footer that points to a table of index
/// blocks. docs/formats.md has the bytes.
namespace hpcsample::output::merged {

inline constexpr std::string_view kSuffix = ".hpcsample";
inline constexpr std::string_view kMagic = "HPCSAMPLE-MERGED";
inline constexpr std::uint32_t kVersion = 1;
inline constexpr std::size_t kHeaderSize = kMagic.size() + 4;
inline constexpr std::size_t kFooterSize = 20 + kMagic.size();

/// The files in this folder were made by the merge. All others are the measurement's own.
inline constexpr std::string_view kFolder = "merged/";
inline constexpr const char* kFaultsFile = "merged/faults";

struct IndexEntry {
  std::string name;
  std::vector<Extent> extents;
};

/// Where some entries lie that follow each other in the order of names.
struct IndexBlock {
  std::string first_name;
  Extent extent;
};

}  // namespace hpcsample::output::merged
