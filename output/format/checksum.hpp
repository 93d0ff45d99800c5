#pragma once

#include <cstdint>
#include <string_view>

namespace hpcsample::output {

/// The CRC-32 of what `so_far` stands for, followed by `bytes`.
std::uint32_t checksum(std::string_view bytes, std::uint32_t so_far = 0);

}  // namespace hpcsample::output
