// CPython describes the formats in Objects/lnotab_notes.txt and InternalDocs/code_objects.md.

#include "tracer/python/line_table.hpp"

namespace hpcsample::tracer::python {
namespace {

/// Pairs of a step in the bytecode and a step in the source.
std::int64_t line_in_lnotab(std::string_view table, std::int64_t line, std::int64_t offset) {
  for (std::size_t at = 0; at + 1 < table.size(); at += 2) {
    offset -= static_cast<std::uint8_t>(table[at]);
    if (offset < 0) break;
    line += static_cast<std::int8_t>(table[at + 1]);
  }
  return line;
}

/// Pairs of a length of bytecode and the step to its line. Instructions that the compiler made up
/// have no line, and count for the one before them.
std::int64_t line_in_linetable(std::string_view table, std::int64_t line, std::int64_t offset) {
  constexpr std::int8_t kNoLine = -128;
  for (std::size_t at = 0; at + 1 < table.size(); at += 2) {
    const auto step = static_cast<std::int8_t>(table[at + 1]);
    if (step != kNoLine) line += step;
    offset -= static_cast<std::uint8_t>(table[at]);
    if (offset < 0) return line;
  }
  return 0;
}

/// Six bits a byte, the lowest first, and the sign in the lowest bit of all.
std::int64_t signed_varint(std::string_view bytes) {
  constexpr std::size_t kMostBytes = 6;
  std::int64_t value = 0;
  for (std::size_t at = 0; at < bytes.size() && at < kMostBytes; ++at) {
    value |= static_cast<std::int64_t>(bytes[at] & 0x3F) << 6 * at;
    if ((bytes[at] & 0x40) == 0) break;
  }
  return (value & 1) != 0 ? -(value >> 1) : value >> 1;
}

/// Only the first byte of an entry has its top bit set. It holds the entry's form, and how many
/// instructions of two bytes the entry covers.
std::int64_t line_in_locations(std::string_view table, std::int64_t line, std::int64_t offset) {
  enum Form : std::uint8_t { kSameLine = 10, kTwoLinesOn = 12, kNoColumns = 13, kLong = 14 };
  for (std::size_t at = 0; at < table.size(); ++at) {
    const auto head = static_cast<std::uint8_t>(table[at]);
    if ((head & 0x80) == 0) continue;
    const int form = head >> 3 & 0xF;
    if (form >= kSameLine && form <= kTwoLinesOn) line += form - kSameLine;
    if (form == kNoColumns || form == kLong) line += signed_varint(table.substr(at + 1));
    offset -= 2 * ((head & 7) + 1);
    if (offset < 0) return line;
  }
  return 0;
}

}  // namespace

std::uint32_t line_of(LineFormat format, std::string_view table, std::uint32_t first_line,
                      std::int64_t offset) {
  if (offset < 0) return first_line;
  const std::int64_t line =
      format == LineFormat::kLnotab      ? line_in_lnotab(table, first_line, offset)
      : format == LineFormat::kLinetable ? line_in_linetable(table, first_line, offset)
                                         : line_in_locations(table, first_line, offset);
  return line > 0 && line <= INT32_MAX ? line : 0;
}

}  // namespace hpcsample::tracer::python
