#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "fnbounds/base/error.hpp"

struct Dwarf;
struct Elf;

namespace hpcsample::fnbounds {

/// dwarf_begin_elf(), made safe for damaged files. The caller ends the result, which may be null.
Dwarf* begin_dwarf(Elf* elf);

/// libdw's handle of one file, whose sections are in our own memory: dwarf_begin() would map them.
class DwarfFile {
 public:
  struct Link {
    std::string path;
    std::string build_id;
  };

  /// Has no use for `fd` afterwards. Null if the file has no DWARF, changes meanwhile, or has DWARF
  /// that cannot be read. `on_fault`, which may be empty, hears the cause of the last.
  static std::unique_ptr<DwarfFile> read(int fd, const Notify& on_fault);
  DwarfFile(const DwarfFile&) = delete;
  DwarfFile& operator=(const DwarfFile&) = delete;
  ~DwarfFile();

  [[nodiscard]] Dwarf* get() const { return dwarf_; }
  /// The content of `.debug_NAME`, decompressed. Empty if there is none.
  [[nodiscard]] std::string_view section(std::string_view name) const;
  [[nodiscard]] std::string build_id() const;
  /// The file into which dwz moved a part of the DWARF.
  [[nodiscard]] std::optional<Link> dwz_link() const;

 private:
  explicit DwarfFile(Elf* elf) : elf_(elf) {}
  /// Returns the name of a section that cannot be decompressed.
  std::optional<std::string> decompress_sections();

  Elf* elf_;
  Dwarf* dwarf_ = nullptr;
  std::deque<std::string> unpacked_;  // The sections that libelf could not decompress.
};

}  // namespace hpcsample::fnbounds
