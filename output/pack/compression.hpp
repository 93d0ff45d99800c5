#pragma once

#include <string>
#include <string_view>

namespace hpcsample::output {

/// One Zstandard frame. Throws std::bad_alloc.
std::string compress(std::string_view bytes);

/// Appends the `size` bytes that `frame` holds. Throws Malformed if it holds anything else.
void decompress(std::string_view frame, std::size_t size, std::string& into);

}  // namespace hpcsample::output
