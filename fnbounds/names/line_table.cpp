#include "fnbounds/names/line_table.hpp"

#include <dwarf.h>

#include <algorithm>
#include <utility>

#include "fnbounds/base/dwarf_cursor.hpp"

namespace hpcsample::fnbounds {

/// The state machine of DWARF 2 to 5, as far as addresses, files and lines go.
class LineTable::Interpreter {
 public:
  explicit Interpreter(std::vector<Sequence>& sequences) : sequences_(sequences) {}

  /// False if the program is damaged.
  bool run(std::string_view bytes) {
    if (!read_header(bytes)) return false;
    while (!program_.rest().empty()) {
      const unsigned opcode = program_.fixed<std::uint8_t>();
      if (opcode == 0) {
        run_extended();
      } else if (opcode > argument_counts_.size()) {
        run_special(opcode);
      } else {
        run_standard(opcode);
      }
    }
    return !program_.failed() && rows_.empty();
  }

 private:
  bool read_header(std::string_view bytes) {
    DwarfCursor unit(bytes, 0);
    std::uint64_t length = unit.fixed<std::uint32_t>();
    const bool is_64_bit = length == UINT32_MAX;
    if (is_64_bit) length = unit.fixed<std::uint64_t>();
    if (length > unit.rest().size()) return false;
    DwarfCursor header(unit.rest().substr(0, length), 0);
    const std::uint64_t version = header.fixed<std::uint16_t>();
    if (version >= 5) header.skip(2);  // The sizes of addresses and of segment selectors.
    const auto size = is_64_bit ? header.fixed<std::uint64_t>() : header.fixed<std::uint32_t>();
    if (version < 2 || version > 5 || size > header.rest().size()) return false;
    program_ = DwarfCursor(header.rest().substr(size), 0);
    instruction_bytes_ = header.fixed<std::uint8_t>();
    header.skip(version >= 4 ? 2 : 1);  // Operations an instruction, and the default of is_stmt.
    line_base_ = header.fixed<std::int8_t>();
    line_range_ = header.fixed<std::uint8_t>();
    const std::uint64_t opcode_base = header.fixed<std::uint8_t>();
    argument_counts_ = header.rest().substr(0, opcode_base - 1);
    header.skip(opcode_base - 1);
    return !header.failed() && line_range_ != 0;
  }

  void advance_as(unsigned special_opcode) {
    const std::uint64_t steps = (special_opcode - argument_counts_.size() - 1) / line_range_;
    row_.address += steps * instruction_bytes_;
  }

  void run_special(unsigned opcode) {
    advance_as(opcode);
    row_.line += line_base_ + (opcode - argument_counts_.size() - 1) % line_range_;
    rows_.push_back(row_);
  }

  void run_standard(unsigned opcode) {
    switch (opcode) {
      case DW_LNS_copy:
        rows_.push_back(row_);
        break;
      case DW_LNS_advance_pc:
        row_.address += program_.leb(false) * instruction_bytes_;
        break;
      case DW_LNS_advance_line:
        row_.line += program_.leb(true);
        break;
      case DW_LNS_set_file:
        row_.file = program_.leb(false);
        break;
      case DW_LNS_const_add_pc:
        advance_as(255);
        break;
      case DW_LNS_fixed_advance_pc:
        row_.address += program_.fixed<std::uint16_t>();
        break;
      default:
        for (auto left = static_cast<std::uint8_t>(argument_counts_[opcode - 1]); left > 0;
             --left) {
          program_.leb(false);
        }
    }
  }

  void run_extended() {
    const std::uint64_t length = program_.leb(false);
    DwarfCursor operation(program_.rest().substr(0, length), 0);
    program_.skip(length);
    const std::uint64_t opcode = operation.fixed<std::uint8_t>();
    if (opcode == DW_LNE_end_sequence) end_sequence();
    if (opcode != DW_LNE_set_address) return;
    row_.address = operation.rest().size() == 4 ? operation.fixed<std::uint32_t>()
                                                : operation.fixed<std::uint64_t>();
    // Linkers leave discarded code at 0, 1, -1 or -2. Its first row may be further on.
    if (row_.address + 2 < 4) discarded_ = true;
  }

  void end_sequence() {
    std::vector<Row> rows = std::exchange(rows_, {});
    const std::uint64_t end = std::exchange(row_, {}).address;
    if (std::exchange(discarded_, false) || rows.empty() || rows.front().address >= end) return;
    std::stable_sort(rows.begin(), rows.end(),
                     [](const Row& a, const Row& b) { return a.address < b.address; });
    sequences_.push_back({end, std::move(rows)});
  }

  std::vector<Sequence>& sequences_;
  DwarfCursor program_{{}, 0};
  std::uint64_t instruction_bytes_ = 1;
  std::uint64_t line_base_ = 0;  // Signed, and added modulo 2^32.
  std::uint64_t line_range_ = 1;
  std::string_view argument_counts_;  // Of the standard opcodes, from 1 on.
  Row row_;
  std::vector<Row> rows_;
  bool discarded_ = false;
};

LineTable::LineTable(std::string_view bytes) {
  damaged_ = !Interpreter(sequences_).run(bytes);
  // Of functions that the linker folded into one, the first is to be found.
  std::reverse(sequences_.begin(), sequences_.end());
  std::stable_sort(sequences_.begin(), sequences_.end(), [](const Sequence& a, const Sequence& b) {
    return a.rows.front().address < b.rows.front().address;
  });
}

std::optional<LineTable::Row> LineTable::find(std::uint64_t address) const {
  const auto after = std::partition_point(
      sequences_.begin(), sequences_.end(),
      [&](const Sequence& sequence) { return sequence.rows.front().address <= address; });
  if (after == sequences_.begin() || std::prev(after)->end <= address) return std::nullopt;
  const std::vector<Row>& rows = std::prev(after)->rows;
  return *std::prev(std::partition_point(rows.begin(), rows.end(),
                                         [&](const Row& row) { return row.address <= address; }));
}

}  // namespace hpcsample::fnbounds
