#include "output/analysis/short_name.hpp"

#include <algorithm>

namespace hpcsample::report {
namespace {

constexpr std::string_view kEllipsis = "...";

/// The length of the operator's name that starts `text`, whose brackets open nothing; else 0.
std::size_t operator_length(std::string_view text) {
  constexpr std::string_view kWord = "operator";
  if (text.starts_with("->")) return 2;
  if (!text.starts_with(kWord)) return 0;
  if (text.substr(kWord.size()).starts_with("()")) return kWord.size() + 2;
  return std::min(text.find_first_not_of("<>=-", kWord.size()), text.size());
}

/// Puts "..." for what lies more than `levels` brackets deep.
std::string collapsed(std::string_view name, char open, char close, int levels) {
  std::string result;
  int depth = 0;
  for (std::size_t at = 0; at < name.size(); ++at) {
    const std::size_t word = operator_length(name.substr(at));
    if (word > 0) {
      if (depth <= levels) result += name.substr(at, word);
      at += word - 1;
      continue;
    }
    if (name[at] == close && depth > 0) --depth;
    if (depth <= levels) result += name[at];
    if (name[at] != open || ++depth != levels + 1) continue;
    if (at + 1 < name.size() && name[at + 1] != close) result += kEllipsis;
  }
  return depth == 0 ? result : std::string(name);
}

std::string without_all(const std::string& text, std::string_view part) {
  std::string result;
  std::size_t done = 0;
  for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, done)) {
    result.append(text, done, at - done);
    done = at + part.size();
  }
  return result.append(text, done);
}

/// For a name whose brackets are all collapsed, so that a space before them ends a return type.
std::string without_return_type(const std::string& name) {
  const std::size_t end = std::min(name.find('('), name.find("operator"));
  const std::size_t space = end == std::string::npos ? end : name.rfind(' ', end);
  return space == std::string::npos ? name : name.substr(space + 1);
}

}  // namespace

std::string elided(std::string_view text, std::size_t width) {
  if (text_width(text) <= width) return std::string(text);
  if (width <= kEllipsis.size()) return std::string(kEllipsis.substr(0, width));
  const std::size_t room = width - kEllipsis.size();
  const std::string_view head = leading_columns(text, room / 2);
  const std::size_t tail_room = room - text_width(head);
  std::string_view tail = text;
  // One more column goes if a wide character lies across the cut.
  for (std::size_t cut = text_width(text) - tail_room; text_width(tail) > tail_room; ++cut) {
    tail = text.substr(leading_columns(text, cut).size());
  }
  return std::string(head).append(kEllipsis).append(tail);
}

std::string short_name(std::string_view name, std::size_t width) {
  std::string text(name);
  const auto fits = [&] { return text_width(text) <= width; };
  for (const std::string_view noise : {"(anonymous namespace)::", "__cxx11::", "[abi:cxx11]"}) {
    if (!fits()) text = without_all(text, noise);
  }
  if (!fits()) text = collapsed(text, '<', '>', 1);
  if (!fits()) text = collapsed(text, '(', ')', 0);
  // Rust names start with the type: <T as Trait>::f.
  if (!fits() && !text.starts_with('<')) text = without_return_type(collapsed(text, '<', '>', 0));
  while (!fits()) {
    const std::size_t scope = text.find("::");
    const std::size_t next = scope == std::string::npos ? scope : text.find("::", scope + 2);
    if (next == std::string::npos || text.starts_with('<') || next > text.find('(')) break;
    text.erase(0, scope + 2);
  }
  return elided(text, width);
}

}  // namespace hpcsample::report
