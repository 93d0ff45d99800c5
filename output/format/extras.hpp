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

/// Whether it is the value of our pair, even if the pair's name is damaged.
bool has_check(std::string_view text);
/// Writes a file's checksum, taken with these digits still zero, into the start of that file.
void fill_in_check(std::string& file_start, std::uint32_t sum);
/// `text` is the value of our pair, and lies in `file`. Throws Malformed.
void verify_check(std::string_view file, std::string_view text);

/// Adds to a profile whose other parts are read. Unknown entries are for later releases, and are
/// passed over. Throws Malformed.
void decode_extras(std::string_view text, Profile& profile);

}  // namespace hpcsample::output
