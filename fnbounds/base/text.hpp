#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hpcsample {

/// Valid UTF-8 with no control characters: other bytes become `\xNN`. For names from programs.
std::string printable(std::string_view bytes);

/// The columns that `text` takes on a terminal.
std::size_t text_width(std::string_view text);

/// As much of the start of `text` as fits into `width` columns.
std::string_view leading_columns(std::string_view text, std::size_t width);

/// Undoes what pasting from a document does to a value: every kind of space becomes a single plain
/// one, with none at the ends; every dash a hyphen; and invisible marks go.
std::string retyped(std::string_view text);

/// Changes only ASCII letters.
std::string lower_case(std::string_view text);

/// One word for a POSIX shell, quoted only if it needs it.
std::string shell_quoted(std::string_view word);

/// The non-empty pieces between separators.
std::vector<std::string_view> split(std::string_view text, char separator);

std::string_view base_name(std::string_view path);

/// Nothing unless the whole of `text` is a number that fits.
template <typename Integer>
std::optional<Integer> parse_integer(std::string_view text, int base = 10) {
  Integer value{};
  const char* last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, value, base);
  if (error != std::errc{} || end != last) return std::nullopt;
  return value;
}

}  // namespace hpcsample
