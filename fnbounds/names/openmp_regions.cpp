#include "fnbounds/names/openmp_regions.hpp"

#include <dwarf.h>

#include <algorithm>
#include <vector>

#include "fnbounds/names/dwarf_entries.hpp"

namespace hpcsample::fnbounds {
namespace {

struct UnitRow {
  Dwarf_Addr address = 0;
  int line = 0;
  std::string_view file;
};

std::vector<UnitRow> rows_of_unit(Dwarf_Die unit) {
  Dwarf_Lines* lines = nullptr;
  std::size_t count = 0;
  std::vector<UnitRow> rows;
  if (dwarf_getsrclines(&unit, &lines, &count) != 0) return rows;
  for (std::size_t index = 0; index < count; ++index) {
    Dwarf_Line* line = dwarf_onesrcline(lines, index);
    const char* file = dwarf_linesrc(line, nullptr, nullptr);
    UnitRow row{.file = file != nullptr ? file : ""};
    bool ends = false;
    if (dwarf_lineaddr(line, &row.address) == 0 && dwarf_lineno(line, &row.line) == 0 &&
        dwarf_lineendsequence(line, &ends) == 0 && !ends && row.line > 0) {
      rows.push_back(row);
    }
  }
  return rows;
}

bool is_made_for_openmp(std::string_view function) {
  return function.empty() || function.find(".omp") != std::string_view::npos;
}

}  // namespace

bool is_region_body(std::string_view function) {
  return function.find(".omp_outlined") != std::string_view::npos &&
         function.find("_debug__") != std::string_view::npos;
}

RegionSource find_region_source(Dwarf_Die unit, Dwarf_Die outlined,
                                const std::function<DebugFrame(Dwarf_Addr)>& function_at) {
  Dwarf_Addr base = 0;
  Dwarf_Addr entry = 0;
  Dwarf_Addr end = 0;
  if (dwarf_ranges(&outlined, 0, &base, &entry, &end) <= 0) return {};
  std::vector<UnitRow> rows = rows_of_unit(unit);
  // Both compilers give the function's first instruction the line of the directive.
  const auto first = std::find_if(rows.begin(), rows.end(),
                                  [&](const UnitRow& row) { return row.address == entry; });
  if (first == rows.end()) return {};
  const UnitRow directive = *first;
  RegionSource source{.line = static_cast<std::uint32_t>(directive.line)};
  const std::string_view name = text_attribute(outlined, DW_AT_name);
  if (!name.starts_with(".omp")) return source;

  // The call that opens the region has that line too, unless the region lies in another.
  constexpr std::size_t kMostRowsTried = 2000;
  std::erase_if(rows, [&](const UnitRow& row) {
    return row.file != directive.file || row.line > directive.line;
  });
  std::stable_sort(rows.begin(), rows.end(),
                   [](const UnitRow& a, const UnitRow& b) { return a.line > b.line; });
  rows.resize(std::min(rows.size(), kMostRowsTried));
  int owner_line = 0;
  for (const UnitRow& row : rows) {
    if (row.line < owner_line) break;
    const DebugFrame found = function_at(row.address);
    if (is_made_for_openmp(found.function)) continue;
    if (owner_line == 0) source.owner = found;
    owner_line = row.line;
    source.has_several_owners =
        source.has_several_owners || found.function != source.owner.function;
  }
  if (is_region_body(name) && owner_line != 0) source.line = owner_line;
  return source;
}

}  // namespace hpcsample::fnbounds
