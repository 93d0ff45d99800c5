#pragma once

// libelf reads these sections only from elfutils 0.189 on, and only if it was built to.

#include <optional>
#include <string>
#include <string_view>

namespace hpcsample::fnbounds {

/// `stored` is the start of a section that has the flag SHF_COMPRESSED.
bool is_zstd_section(std::string_view stored);

/// Nothing if it is damaged, or holds more than 4 GiB.
std::optional<std::string> unpack_zstd_section(std::string_view stored);

}  // namespace hpcsample::fnbounds
