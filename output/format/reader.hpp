#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "output/format/profile.hpp"

namespace hpcsample::output {

/// The paths of the `.hpcrun` files in a measurement directory, sorted. Throws Error.
std::vector<std::string> list_profiles(const std::string& directory);
/// One for each sampler that is still writing there, died, or lost data. Each is an empty profile.
std::vector<std::string> list_unfinished_marks(const std::string& directory);

/// Reads version 02.00 or 04.00. Thread-safe. Throws an Error that names the file and its fault.
/// Time and memory are linear in the file's size, whatever counts it claims. A checkpoint
/// includes the wait that went on after it was written.
Profile read_profile(const std::string& path);

/// `name` is for messages.
Profile parse_profile(std::string_view bytes, const std::string& name);

}  // namespace hpcsample::output
