#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace hpcsample::fnbounds {

/// The rows of one DWARF line program. libdw sorts the rows of all sequences together, which mixes
/// those of code that the linker discarded among those of the code that is there.
class LineTable {
 public:
  struct Row {
    std::uint64_t address = 0;
    std::uint32_t file = 1;  ///< An index into the program's files.
    std::uint32_t line = 1;
  };

  LineTable() = default;
  /// `bytes` starts with the program's header, and may go on past its end.
  explicit LineTable(std::string_view bytes);

  [[nodiscard]] std::optional<Row> find(std::uint64_t address) const;
  /// If so, it has the sequences before the damage.
  [[nodiscard]] bool is_damaged() const { return damaged_; }

 private:
  class Interpreter;

  /// The ascending rows of one stretch of code.
  struct Sequence {
    std::uint64_t end = 0;
    std::vector<Row> rows;
  };

  std::vector<Sequence> sequences_;  // By their first address.
  bool damaged_ = false;
};

}  // namespace hpcsample::fnbounds
