#include "tracer/jit/code_piece.hpp"

#include <algorithm>

namespace hpcsample::tracer::jit {

void CodePiece::set_lines(std::span<const LineRow> rows) {
  auto row = std::partition_point(rows.begin(), rows.end(),
                                  [&](const LineRow& each) { return each.address < start; });
  if (row == rows.end() || row->address >= end()) return;
  const std::string_view own_file = row->file;
  file = own_file.substr(0, kLongestText);
  for (; row != rows.end() && row->address < end(); ++row) {
    const std::uint32_t line = row->file == own_file ? row->line : 0;
    if (!lines.empty() && lines.back().line == line) continue;
    lines.push_back({static_cast<std::uint32_t>(row->address - start), line});
  }
}

std::uint32_t CodePiece::line_at(std::uint64_t address) const {
  const auto after = std::partition_point(
      lines.begin(), lines.end(), [&](const Line& line) { return line.offset <= address - start; });
  return after == lines.begin() ? 0 : after[-1].line;
}

}  // namespace hpcsample::tracer::jit
