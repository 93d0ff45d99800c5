#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

namespace hpcsample::fnbounds {

/// The part of [offset, offset + size) that lies inside `bytes`.
inline std::string_view slice(std::string_view bytes, std::uint64_t offset,
                              std::uint64_t size = std::string_view::npos) {
  return offset > bytes.size() ? std::string_view{} : bytes.substr(offset, size);
}

/// Nothing unless all of it lies inside `bytes`.
template <typename Plain>
std::optional<Plain> load(std::string_view bytes, std::uint64_t offset = 0) {
  if (slice(bytes, offset).size() < sizeof(Plain)) return std::nullopt;
  Plain value;
  std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

template <typename Plain>
void append(std::string& bytes, const Plain& value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

/// The text at `offset`, up to its NUL.
inline std::string_view c_string(std::string_view bytes, std::uint64_t offset) {
  const std::string_view rest = slice(bytes, offset);
  return rest.substr(0, rest.find('\0'));
}

inline std::string to_hex(std::string_view bytes) {
  std::string hex;
  for (const unsigned char byte : bytes) {
    hex += "0123456789abcdef"[byte >> 4];
    hex += "0123456789abcdef"[byte & 15];
  }
  return hex;
}

}  // namespace hpcsample::fnbounds
