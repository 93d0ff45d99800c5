#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace hpcsample::fnbounds {

inline constexpr std::uint16_t kElfMachine = 62;  // EM_X86_64
inline constexpr std::string_view kMachineName = "x86-64";
inline constexpr std::uint32_t kIfuncRelocation = 37;  // R_X86_64_IRELATIVE

inline constexpr std::size_t kShortestCall = 2;
inline constexpr std::size_t kLongestCall = 7;  // From its opcode on.

}  // namespace hpcsample::fnbounds
