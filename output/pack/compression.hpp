#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace hpcsample::output {

/// One Zstandard frame. Throws std::bad_alloc.
std::string compress(std::string_view bytes);

/// Appends the `size` bytes that `frame` holds. Throws Malformed if it holds anything else.
void decompress(std::string_view frame, std::size_t size, std::string& into);

/// CRC-32, as in gzip.
std::uint32_t checksum(std::string_view bytes);

}  // namespace hpcsample::output
