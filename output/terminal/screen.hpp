#pragma once

#include <cstdint>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "output/terminal/style.hpp"

namespace hpcsample::report {

enum class Ink : std::uint8_t { kPlain, kBold, kFaint, kRed, kYellow, kGreen };

/// Red for a large share of `whole`, yellow for a notable one.
Ink heat(double part, double whole);

struct Cell {
  std::string text;
  Ink ink = Ink::kPlain;
};

/// Figures, aligned to the right, then a name that is shortened to fit, then a remark.
struct Row {
  std::vector<Cell> figures;
  std::string indent;
  std::string name;
  std::string mark;    ///< Follows the name, which is shortened to make room for it.
  std::string remark;  ///< Dropped where the line is too narrow for it.
  std::string detail;  ///< A second line, below the name.
};

/// Lays out text for one width. All texts must be printable.
class Screen {
 public:
  Screen(const Style& style, std::ostream& out) : style_(style), out_(out) {}

  /// After an empty line.
  void heading(std::string_view text);
  /// Wrapped at spaces.
  void paragraph(std::string_view text, Ink ink = Ink::kPlain, std::size_t indent = 0);
  /// One line, cut to fit.
  void line(std::string_view text, Ink ink = Ink::kPlain);
  /// For a shell: never cut, and wrapped only between its words, with a backslash.
  void command(std::string_view text, std::size_t indent);
  /// `titles` has one for each figure, then the name's; or none.
  void table(const std::vector<std::string>& titles, const std::vector<Row>& rows);

  [[nodiscard]] std::size_t width() const { return style_.width; }
  [[nodiscard]] std::string fitted_name(std::string_view name, std::size_t room) const;

 private:
  void print_row(const Row& row, const std::vector<std::size_t>& widths, Ink name_ink);
  [[nodiscard]] std::string inked(std::string_view text, Ink ink) const;

  Style style_;
  std::ostream& out_;
};

}  // namespace hpcsample::report
