#pragma once

// `hpcunpack ARCHIVE` unpacks into a temporary folder, and prints one of these bytes and a text.
// It removes the folder when its standard input ends, so nothing is left however its parent ends.

namespace hpcsample::unpack {

inline constexpr char kUnpacked = '+';  ///< The text is the folder.
inline constexpr char kFailed = '-';    ///< The text is the cause.
inline constexpr char kNoArchive = '?';

}  // namespace hpcsample::unpack
