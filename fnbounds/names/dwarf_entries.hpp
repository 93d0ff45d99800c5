#pragma once

// Questions about DWARF's entries that take more than one call of libdw. For this folder only.

#include <elfutils/libdw.h>

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace hpcsample::fnbounds {

inline constexpr std::size_t kMaxScopeDepth = 512;

/// The entry's own, or that of the entries that it completes. Empty if there is none.
std::string_view text_attribute(Dwarf_Die die, unsigned name);
bool flag_attribute(Dwarf_Die die, unsigned name);
std::optional<Dwarf_Die> entry_attribute(Dwarf_Die die, unsigned name);
/// Only the entry's own.
std::optional<Dwarf_Word> number_attribute(Dwarf_Die die, unsigned name);

/// The entry that stands where the source first declares what `die` describes.
Dwarf_Die declaration_of(Dwarf_Die die);
std::vector<Dwarf_Die> children_of(Dwarf_Die die);

/// The path of a file in the line table of `unit`. Empty if there is no such file.
std::string source_path(Dwarf_Die unit, std::size_t file);
/// The path of the file that the entry's DW_AT_decl_file names, or empty.
std::string declaring_file(Dwarf_Die die);

/// Why libdw found no split unit for a skeleton in the file at `path`.
std::string why_split_unit_is_missing(Dwarf_Die skeleton, const std::string& path);

/// Finds entries' parents, to which DWARF has no links.
class ParentFinder {
 public:
  /// Nothing for a unit's own entry.
  std::optional<Dwarf_Die> parent_of(Dwarf_Die die);

 private:
  std::unordered_map<const void*, std::vector<Dwarf_Die>> children_;
};

}  // namespace hpcsample::fnbounds
