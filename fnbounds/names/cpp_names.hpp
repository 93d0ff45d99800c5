#pragma once

#include <functional>
#include <string>
#include <unordered_map>

#include "fnbounds/names/dwarf_entries.hpp"

namespace hpcsample::fnbounds {

/// Spells the names of C++ functions from their DWARF, as the demangler would from their symbols.
/// GCC records no symbol for an inlined function that is local to its file, such as a lambda.
class CppNames {
 public:
  explicit CppNames(ParentFinder& parents) : parents_(parents) {}

  /// With scopes and parameters. The text lives as long as this object.
  const std::string& function_name(Dwarf_Die function);
  /// The closure type, if `function` is the body of a lambda.
  std::optional<Dwarf_Die> closure_of(Dwarf_Die function);

 private:
  const std::string& remembered(Dwarf_Die die, const std::function<std::string()>& spell);
  std::string spell_function(Dwarf_Die function);
  std::string scope_of(Dwarf_Die die);
  std::string with_template_arguments(Dwarf_Die die);
  std::string parameters_of(Dwarf_Die function);
  /// `declarator` is what follows the innermost type, such as " const*".
  std::string type_name(std::optional<Dwarf_Die> type, const std::string& declarator = {});
  const std::string& qualified_type(Dwarf_Die type);
  std::string unnamed_type(Dwarf_Die type);

  ParentFinder& parents_;
  std::unordered_map<const void*, std::string> known_;
  std::size_t depth_ = 0;
  std::size_t steps_left_ = 0;
};

}  // namespace hpcsample::fnbounds
