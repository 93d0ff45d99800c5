#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "output/format/profile.hpp"

/// The fixed numbers and words of HPCToolkit's files.
namespace hpcsample::output::layout {

/// hpcprof opens every file in the measurement directory itself, so ours are one level down.
inline constexpr const char* kOwnFolder = "hpcsample";
/// Of the file in it that a run removes once it has written everything.
inline constexpr std::string_view kUnfinishedSuffix = ".unfinished";

inline constexpr std::string_view kProfileMagic = "HPCRUN-profile____";
inline constexpr std::string_view kTraceMagic = "HPCRUN-trace______01.01b";
inline constexpr std::string_view kFooterMagic = "HPCRUNsm";
inline constexpr std::string_view kEpochMagic = "EPOCH___";

inline constexpr std::size_t kFooterSize = 112;
inline constexpr std::size_t kNodeSizeV4 = 19;
inline constexpr std::size_t kNodeSizeV2 = 18;  ///< Before its values.
inline constexpr std::size_t kValueSize = 10;
inline constexpr std::size_t kIndexEntrySize = 12;
inline constexpr std::uint32_t kIndexEnd = 0x656E6421;
inline constexpr std::uint32_t kMaxNodeId = 0x7FFFFFFF;
inline constexpr std::uint16_t kFirstSpecialModule = 65531;

enum ElfSection : std::uint8_t { kHeader, kLoadMap, kTree, kMetrics, kKinds, kValues, kSections };

/// Placeholder addresses spell eight letters.
constexpr std::uint64_t spelled(std::string_view letters) {
  std::uint64_t code = 0;
  for (const char letter : letters) code = code << 8 | static_cast<std::uint8_t>(letter);
  return code;
}

/// Indexed by NodeKind.
inline constexpr std::array<std::uint64_t, 7> kPlaceholders = {0,
                                                               spelled("^Primary"),
                                                               spelled("| Main  "),
                                                               spelled("| Thread"),
                                                               spelled("^Partial"),
                                                               spelled("NoActvty"),
                                                               spelled("*Unnorm ")};
inline constexpr std::uint64_t kPartialRootV2 = 1;

inline constexpr std::array<std::string_view, 8> kTupleKinds = {
    "SUMMARY", "NODE", "RANK", "THREAD", "GPUDEVICE", "GPUCONTEXT", "GPUSTREAM", "CORE"};
inline constexpr std::uint16_t kTupleKindMask = 0x3FFF;
inline constexpr std::uint16_t kNodeTag = 0x4001;
inline constexpr std::uint16_t kRankTag = 0xC002;
inline constexpr std::uint16_t kThreadTag = 0xC003;
inline constexpr std::uint16_t kCoreTag = 0xC007;

constexpr std::uint64_t nanoseconds_per_tick(FileVersion version) {
  return version == FileVersion::k2 ? 1000 : 1;
}

}  // namespace hpcsample::output::layout
