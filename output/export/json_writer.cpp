#include "output/export/json_writer.hpp"

#include <fmt/core.h>

#include <cmath>

namespace hpcsample::report {

JsonWriter& JsonWriter::key(std::string_view name) {
  value(name);
  out_ << ':';
  follows_value_ = false;
  return *this;
}

JsonWriter& JsonWriter::value(std::string_view text) {
  std::string quoted = "\"";
  for (const char byte : text) {
    if (byte == '"' || byte == '\\') quoted += '\\';
    if (byte == '<' || static_cast<unsigned char>(byte) < ' ') {
      quoted += fmt::format("\\u{:04x}", static_cast<int>(byte));
    } else {
      quoted += byte;
    }
  }
  quoted += '"';
  return literal(quoted);
}

JsonWriter& JsonWriter::value(double number) {
  if (!std::isfinite(number)) return literal("null");
  // Nanoseconds are the finest unit measured; digits beyond them are the sums' rounding errors.
  constexpr double kExactBelow = 1e6;
  if (std::abs(number) < kExactBelow) number = std::round(number * 1e9) / 1e9;
  return literal(fmt::format("{}", number));
}

JsonWriter& JsonWriter::literal(std::string_view text) {
  separate();
  out_ << text;
  follows_value_ = true;
  return *this;
}

void JsonWriter::separate() {
  if (follows_value_) out_ << ',';
}

}  // namespace hpcsample::report
