#pragma once

#include <string>
#include <string_view>

#include "output/format/profile.hpp"

/// Everything that HPCToolkit's format has no place for is one header pair, which its readers
/// ignore. docs/formats.md describes the text.
namespace hpcsample::output {

inline constexpr std::string_view kExtrasPair = "hpcsample";

/// `profile.extras` is set. `waits` is what encode_waits() gave for all trees in the file.
std::string encode_extras(const Profile& profile, std::string_view waits);
/// The entries that belong to one tree: its waits and its slices of time.
std::string encode_waits(const Profile& profile);

/// Adds to a profile whose other parts are read. Unknown entries are for later releases, and are
/// passed over. Throws Malformed.
void decode_extras(std::string_view text, Profile& profile);

}  // namespace hpcsample::output
