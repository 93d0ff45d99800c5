#include "output/web/packed_numbers.hpp"

#include <algorithm>
#include <cmath>
#include <string_view>

namespace hpcsample::report {

void PackedNumbers::add(std::uint64_t number) {
  for (; number >= 0x80; number >>= 7) bytes_ += static_cast<char>((number & 0x7f) | 0x80);
  bytes_ += static_cast<char>(number);
}

void PackedNumbers::add(double value, const MetricInfo& metric) {
  // A large job's nanoseconds pass 64 bits, so this is not the overload above.
  double units = std::max(std::round(value * units_per_value(metric)), 0.0);
  while (units >= 0x80 && std::isfinite(units)) {
    const double rest = std::floor(units / 0x80);
    bytes_ += static_cast<char>(static_cast<int>(units - rest * 0x80) | 0x80);
    units = rest;
  }
  bytes_ += static_cast<char>(std::isfinite(units) ? static_cast<int>(units) : 0);
}

std::string PackedNumbers::text() const {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  std::uint32_t bits = 0;
  int held = 0;
  for (const char byte : bytes_) {
    bits = bits << 8 | static_cast<unsigned char>(byte);
    for (held += 8; held >= 6; held -= 6) text += kDigits[bits >> (held - 6) & 63];
  }
  if (held > 0) text += kDigits[bits << (6 - held) & 63];
  return text;
}

}  // namespace hpcsample::report
