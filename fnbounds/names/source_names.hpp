#pragma once

#include <string>
#include <unordered_map>
#include <unordered_set>

#include "fnbounds/names/cpp_names.hpp"
#include "fnbounds/names/debug_info.hpp"
#include "fnbounds/names/dwarf_entries.hpp"

namespace hpcsample::fnbounds {

/// Says which function of the source an entry stands for: its name, its scopes and its place.
class SourceNames {
 public:
  /// `function` is a subprogram or an inlined call. The frame has no file, line or copy yet.
  const DebugFrame& describe(Dwarf_Die function);

 private:
  void name_cpp_function(Dwarf_Die function, DebugFrame& frame);
  void name_fortran_procedure(Dwarf_Die function, DebugFrame& frame);
  void place(Dwarf_Die function, DebugFrame& frame);
  bool describes_types(Dwarf_Die unit);

  ParentFinder parents_;
  CppNames cpp_names_{parents_};
  std::unordered_map<const void*, DebugFrame> known_;
  std::unordered_map<const void*, bool> units_with_types_;
  std::unordered_set<std::string> texts_;
};

}  // namespace hpcsample::fnbounds
