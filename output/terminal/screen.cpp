#include "output/terminal/screen.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "fnbounds/base/text.hpp"
#include "output/analysis/short_name.hpp"

namespace hpcsample::report {
namespace {

constexpr std::size_t kLeastNameRoom = 12;

std::size_t room_after(std::size_t width, std::size_t used) {
  return width > used ? width - used : 0;
}

}  // namespace

Ink heat(double part, double whole) {
  if (part >= 0.2 * whole && part > 0) return Ink::kRed;
  return part >= 0.05 * whole && part > 0 ? Ink::kYellow : Ink::kPlain;
}

void Screen::heading(std::string_view text) {
  out_ << '\n';
  paragraph(text, Ink::kBold);
}

void Screen::paragraph(std::string_view text, Ink ink, std::size_t indent) {
  std::string current;
  const auto flush = [&] {
    out_ << std::string(indent, ' ') << inked(current, ink) << '\n';
    current.clear();
  };
  for (const std::string_view piece : split(text, '\n')) {
    for (const std::string_view word : split(piece, ' ')) {
      if (!current.empty() && indent + text_width(current) + 1 + text_width(word) > width())
        flush();
      current.append(current.empty() ? "" : " ").append(word);
    }
    flush();
  }
}

void Screen::line(std::string_view text, Ink ink) {
  out_ << inked(elided(text, width()), ink) << '\n';
}

void Screen::command(std::string_view text, std::size_t indent) {
  std::vector<std::string> words(1);
  bool quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\'' && (quoted || at == 0 || text[at - 1] != '\\')) quoted = !quoted;
    if (text[at] == ' ' && !quoted) words.emplace_back();
    words.back() += text[at];
  }
  std::string current;
  for (const std::string& word : words) {
    if (!current.empty() && indent + text_width(current + word) + 2 > width()) {
      out_ << std::string(indent, ' ') << inked(current + " \\", Ink::kFaint) << '\n';
      current.clear();
    }
    current += word;
  }
  out_ << std::string(indent, ' ') << inked(current, Ink::kFaint) << '\n';
}

void Screen::table(const std::vector<std::string>& titles, const std::vector<Row>& rows) {
  if (rows.empty()) return;
  std::vector<std::size_t> widths(rows.front().figures.size());
  Row header;
  for (std::size_t column = 0; column < widths.size(); ++column) {
    if (!titles.empty()) {
      header.figures.push_back({titles[column], Ink::kFaint});
      widths[column] = titles[column].size();
    }
    for (const Row& row : rows) {
      widths[column] = std::max(widths[column], text_width(row.figures[column].text));
    }
  }
  if (!titles.empty()) {
    header.name = titles.back();
    print_row(header, widths, Ink::kFaint);
  }
  for (const Row& row : rows) print_row(row, widths, Ink::kPlain);
}

std::string Screen::fitted_name(std::string_view name, std::size_t room) const {
  return style_.full_names ? std::string(name) : short_name(name, std::max(room, kLeastNameRoom));
}

void Screen::print_row(const Row& row, const std::vector<std::size_t>& widths, Ink name_ink) {
  std::size_t used = 2;
  for (std::size_t column = 0; column < widths.size(); ++column) {
    const Cell& cell = row.figures[column];
    out_ << std::string(2 + widths[column] - text_width(cell.text), ' ')
         << inked(cell.text, cell.ink);
    used += 2 + widths[column];
  }
  const std::size_t margin = used;
  used += row.indent.size();
  std::string mark = row.mark.empty() ? "" : " " + row.mark;
  if (used + kLeastNameRoom + text_width(mark) > width()) mark.clear();
  used += text_width(mark);
  // The remark may push out a name's parameters, but nothing more telling.
  constexpr std::size_t kComfortableName = 44;
  const std::size_t wanted = std::min(text_width(row.name), kComfortableName);
  const std::size_t remark_width = 2 + text_width(row.remark);
  const bool has_remark =
      !row.remark.empty() && (style_.full_names || used + wanted + remark_width <= width());
  const std::size_t room = room_after(width(), used + (has_remark ? remark_width : 0));
  out_ << "  " << row.indent << inked(fitted_name(row.name, room), name_ink)
       << inked(mark, Ink::kYellow);
  if (has_remark) out_ << "  " << inked(row.remark, Ink::kFaint);
  out_ << '\n';
  if (row.detail.empty()) return;
  const std::size_t detail_room = style_.full_names ? SIZE_MAX : room_after(width(), margin + 2);
  out_ << std::string(margin + 2, ' ') << inked(elided(row.detail, detail_room), Ink::kFaint)
       << '\n';
}

std::string Screen::inked(std::string_view text, Ink ink) const {
  constexpr std::array<int, 6> kCodes = {0, 1, 2, 31, 33, 32};
  if (!style_.color || ink == Ink::kPlain || text.empty()) return std::string(text);
  return fmt::format("\033[{}m{}\033[0m", kCodes[static_cast<std::size_t>(ink)], text);
}

}  // namespace hpcsample::report
