#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace hpcsample::fnbounds {

inline constexpr std::uint16_t kElfMachine = 183;  // EM_AARCH64
inline constexpr std::string_view kMachineName = "AArch64";
inline constexpr std::uint32_t kIfuncRelocation = 1032;  // R_AARCH64_IRELATIVE

inline constexpr std::size_t kShortestCall = 4;
inline constexpr std::size_t kLongestCall = 4;

}  // namespace hpcsample::fnbounds
