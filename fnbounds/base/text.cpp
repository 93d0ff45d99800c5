#include "fnbounds/base/text.hpp"

#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>
#include <cctype>

namespace hpcsample {
namespace {

struct Character {
  std::size_t length;     ///< In bytes. A malformed one has 1.
  utf8proc_int32_t code;  ///< Negative if it is malformed.
};

Character first_character(std::string_view text) {
  utf8proc_int32_t code = -1;
  const auto length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                       static_cast<utf8proc_ssize_t>(text.size()), &code);
  return length > 0 ? Character{static_cast<std::size_t>(length), code} : Character{1, -1};
}

/// Not those that a terminal obeys, that break a line, or that reorder the text around them.
bool is_shown(utf8proc_int32_t code) {
  if (code < 0) return false;
  const utf8proc_property_t& property = *utf8proc_get_property(code);
  switch (property.bidi_class) {
    case UTF8PROC_BIDI_CLASS_LRE:
    case UTF8PROC_BIDI_CLASS_RLE:
    case UTF8PROC_BIDI_CLASS_LRO:
    case UTF8PROC_BIDI_CLASS_RLO:
    case UTF8PROC_BIDI_CLASS_PDF:
    case UTF8PROC_BIDI_CLASS_LRI:
    case UTF8PROC_BIDI_CLASS_RLI:
    case UTF8PROC_BIDI_CLASS_FSI:
    case UTF8PROC_BIDI_CLASS_PDI:
      return false;
    default:
      return property.category != UTF8PROC_CATEGORY_CC &&
             property.category != UTF8PROC_CATEGORY_ZL && property.category != UTF8PROC_CATEGORY_ZP;
  }
}

std::size_t width_of(Character character) {
  return character.code < 0 ? 1 : static_cast<std::size_t>(utf8proc_charwidth(character.code));
}

}  // namespace

std::string printable(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  while (!bytes.empty()) {
    const auto [length, code] = first_character(bytes);
    if (is_shown(code)) {
      text += bytes.substr(0, length);
    } else {
      for (const unsigned char byte : bytes.substr(0, length))
        text += fmt::format("\\x{:02x}", byte);
    }
    bytes.remove_prefix(length);
  }
  return text;
}

std::size_t text_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) {
    const Character character = first_character(text);
    width += width_of(character);
    text.remove_prefix(character.length);
  }
  return width;
}

std::string_view leading_columns(std::string_view text, std::size_t width) {
  std::size_t end = 0;
  while (end < text.size()) {
    const Character character = first_character(text.substr(end));
    if (width_of(character) > width) break;
    width -= width_of(character);
    end += character.length;
  }
  return text.substr(0, end);
}

std::string retyped(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    const auto [length, code] = first_character(text);
    const utf8proc_category_t category = utf8proc_category(code);
    if (category == UTF8PROC_CATEGORY_ZS || category == UTF8PROC_CATEGORY_CC) {
      if (!plain.empty() && plain.back() != ' ') plain += ' ';
    } else if (category == UTF8PROC_CATEGORY_PD) {
      plain += '-';
    } else if (category != UTF8PROC_CATEGORY_CF) {
      plain += text.substr(0, length);
    }
    text.remove_prefix(length);
  }
  if (plain.ends_with(' ')) plain.pop_back();
  return plain;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

std::string shell_quoted(std::string_view word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-+./:,@%").find(c) != std::string_view::npos;
  };
  if (!word.empty() && std::all_of(word.begin(), word.end(), is_plain)) return std::string(word);
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    const std::size_t length = std::min(text.find(separator), text.size());
    if (length > 0) pieces.push_back(text.substr(0, length));
    text.remove_prefix(std::min(length + 1, text.size()));
  }
  return pieces;
}

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

}  // namespace hpcsample
