#pragma once

#include <cstdint>
#include <type_traits>

namespace hpcsample {

enum class RuntimeAddr : std::uint64_t {};  ///< In the running process.
enum class LinkAddr : std::uint64_t {};     ///< In the ELF file, as `nm` prints it.

/// The number inside a strong type.
template <typename Strong>
constexpr std::underlying_type_t<Strong> raw(Strong value) {
  return static_cast<std::underlying_type_t<Strong>>(value);
}

/// The one crossing between the two address spaces.
struct LoadBias {
  std::uint64_t bytes = 0;

  [[nodiscard]] constexpr LinkAddr to_link(RuntimeAddr address) const {
    return LinkAddr{raw(address) - bytes};
  }
  [[nodiscard]] constexpr RuntimeAddr to_runtime(LinkAddr address) const {
    return RuntimeAddr{raw(address) + bytes};
  }
};

}  // namespace hpcsample
