#include "fnbounds/names/source_names.hpp"

#include <dwarf.h>

#include <algorithm>
#include <array>

#include "fnbounds/base/text.hpp"
#include "fnbounds/names/demangle.hpp"
#include "fnbounds/names/display_name.hpp"

namespace hpcsample::fnbounds {
namespace {

enum class Language : std::uint8_t { kCpp, kFortran, kRust, kOther };

Language language_of(Dwarf_Die unit) {
  // By number, as older headers lack those of C++17 to C++23, HIP and Fortran 2018 and 2023.
  constexpr std::array kCpp = {0x04, 0x19, 0x1a, 0x21, 0x2a, 0x2b, 0x30, 0x3a};
  constexpr std::array kFortran = {0x07, 0x08, 0x0e, 0x22, 0x23, 0x2d, 0x3f};
  const int code = dwarf_srclang(&unit);
  if (std::count(kCpp.begin(), kCpp.end(), code) > 0) return Language::kCpp;
  if (std::count(kFortran.begin(), kFortran.end(), code) > 0) return Language::kFortran;
  return code == DW_LANG_Rust ? Language::kRust : Language::kOther;
}

Dwarf_Die unit_of(Dwarf_Die die) {
  Dwarf_Die unit;
  return dwarf_diecu(&die, &unit, nullptr, nullptr) != nullptr ? unit : die;
}

/// A linker's name tells the scope in C++, Rust and Fortran; in C it is some internal alias.
std::string_view scoped_symbol(Dwarf_Die die) {
  for (const unsigned attribute : {DW_AT_linkage_name, DW_AT_MIPS_linkage_name}) {
    const std::string_view name = text_attribute(die, attribute);
    if (is_mangled(name) || name.starts_with("_Q") ||
        name.find("_MOD_") != std::string_view::npos) {
      return name;
    }
  }
  return {};
}

/// One header is often reached by several paths, so only a compiled file is known by its whole one.
std::string_view identifying_part(std::string_view path) {
  constexpr std::array<std::string_view, 14> kCompiled = {".c",   ".cc",  ".cpp", ".cxx", ".C",
                                                          ".cu",  ".f",   ".F",   ".f90", ".F90",
                                                          ".f95", ".f03", ".f08", ".rs"};
  const bool is_compiled = std::any_of(kCompiled.begin(), kCompiled.end(),
                                       [&](std::string_view end) { return path.ends_with(end); });
  return is_compiled && path.starts_with('/') ? path : base_name(path);
}

}  // namespace

const DebugFrame& SourceNames::describe(Dwarf_Die function) {
  // An inlined call adds nothing to the entry that all calls of its function refer to.
  const Dwarf_Die own_unit = unit_of(function);
  if (dwarf_tag(&function) == DW_TAG_inlined_subroutine) {
    function = entry_attribute(function, DW_AT_abstract_origin).value_or(function);
  }
  const auto [known, added] = known_.try_emplace(function.addr);
  DebugFrame& frame = known->second;
  if (!added) return frame;

  const std::string_view symbol = scoped_symbol(function);
  frame.function = symbol.empty() ? text_attribute(function, DW_AT_name) : symbol;
  Dwarf_Die unit = unit_of(declaration_of(function));
  if (dwarf_srclang(&unit) < 0) unit = own_unit;  // dwz's partial units may have no language.
  const Language language = language_of(unit);
  // Rust has one name for all closures of a function. GCC's -g1 calls everything external.
  frame.is_external = flag_attribute(function, DW_AT_external) && language != Language::kRust &&
                      (!symbol.empty() || describes_types(unit));
  if (language == Language::kCpp && describes_types(unit)) name_cpp_function(function, frame);
  if (language == Language::kFortran && symbol.empty()) name_fortran_procedure(function, frame);
  if (!frame.is_external) place(function, frame);
  return frame;
}

void SourceNames::name_cpp_function(Dwarf_Die function, DebugFrame& frame) {
  if (frame.function.empty() || text_attribute(function, DW_AT_name).empty()) return;
  // Compilers gain manglings sooner than the demangler does.
  if (is_mangled(frame.function) && !is_mangled(display_name(frame.function))) return;
  if (!is_mangled(frame.function) && cpp_names_.closure_of(function)) frame.is_external = false;
  const std::string& name = cpp_names_.function_name(function);
  if (name != frame.function) frame.source_name = name;
}

void SourceNames::name_fortran_procedure(Dwarf_Die function, DebugFrame& frame) {
  if (frame.function.empty() || frame.function.find('.') != std::string_view::npos) return;
  std::string name(frame.function);
  std::optional<Dwarf_Die> scope = parents_.parent_of(declaration_of(function));
  for (; scope; scope = parents_.parent_of(*scope)) {
    const int tag = dwarf_tag(&*scope);
    if (tag != DW_TAG_module && tag != DW_TAG_subprogram) continue;
    if (tag == DW_TAG_subprogram) frame.is_nested = true;
    name.insert(0, "::").insert(0, text_attribute(*scope, DW_AT_name));
  }
  if (name != frame.function) frame.source_name = *texts_.insert(std::move(name)).first;
}

void SourceNames::place(Dwarf_Die function, DebugFrame& frame) {
  // GCC gives a place to a lambda's type, but not to its body.
  if (dwarf_hasattr_integrate(&function, DW_AT_decl_line) == 0) {
    function = cpp_names_.closure_of(function).value_or(function);
  }
  const std::string path = declaring_file(function);
  int line = 0;
  if (path.empty() || dwarf_decl_line(&function, &line) != 0) return;
  frame.defined_in = *texts_.emplace(identifying_part(path)).first;
  frame.defined_at = line;
}

/// False with -g1 and -gline-tables-only, which leave out scopes and parameters too.
bool SourceNames::describes_types(Dwarf_Die unit) {
  const auto [known, added] = units_with_types_.try_emplace(unit.addr, false);
  Dwarf_Die child;
  for (int end = added ? dwarf_child(&unit, &child) : 1; end == 0 && !known->second;
       end = dwarf_siblingof(&child, &child)) {
    const int tag = dwarf_tag(&child);
    known->second = tag != DW_TAG_subprogram && tag != DW_TAG_variable;
  }
  return known->second;
}

}  // namespace hpcsample::fnbounds
