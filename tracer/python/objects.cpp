#include "tracer/python/objects.hpp"

#include <algorithm>
#include <cstring>

namespace hpcsample::tracer::python {
namespace {

void append_utf8(std::string& text, std::uint32_t point) {
  // Python keeps those bytes of a file's name that are not UTF-8 as lone surrogates.
  const bool is_escaped_byte = point >= 0xDC80 && point <= 0xDCFF;
  if (point < 0x80 || is_escaped_byte) {
    text += static_cast<char>(point & 0xFF);
    return;
  }
  if (point > 0x10FFFF) throw Unreadable();
  int more = point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  text += static_cast<char>(0xFF80 >> more | point >> 6 * more);
  while (more-- > 0) text += static_cast<char>(0x80 | (point >> 6 * more & 0x3F));
}

}  // namespace

std::string read_text(HeapReader& heap, const Layout& layout, std::uint64_t object,
                      std::size_t longest) {
  constexpr std::uint32_t kCompact = 8;
  constexpr std::uint32_t kAscii = 16;
  constexpr std::uint64_t kLongestLikely = 1 << 20;
  const auto state = heap.get<std::uint32_t>(object + layout.text.state) >> layout.text.kind_shift;
  const std::size_t width = state & 7;
  const std::uint64_t length = heap.get(object + layout.text.length);
  if ((width != 1 && width != 2 && width != 4) || length > kLongestLikely) throw Unreadable();
  const bool is_ascii = (state & kAscii) != 0;
  std::uint64_t data = object + (is_ascii ? layout.text.ascii_data : layout.text.wide_data);
  if ((state & kCompact) == 0) data = heap.get(object + layout.text.wide_data);  // A subclass's.
  std::string units = heap.copy(data, std::min<std::size_t>(length, longest) * width);
  if (is_ascii) return units;
  std::string text;
  for (std::size_t at = 0; at < units.size(); at += width) {
    std::uint32_t point = 0;
    std::memcpy(&point, &units[at], width);
    append_utf8(text, point);
  }
  return text;
}

}  // namespace hpcsample::tracer::python
