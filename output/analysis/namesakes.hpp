#pragma once

// Different functions of one name, such as static ones, are shown with what tells them apart:
// `helper [one.c]`, `helper [io/util.c]`, `main::{{closure}} [main.rs:12]`, `helper [#2]`.

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "output/analysis/name_table.hpp"

namespace hpcsample::report {

/// Renames the functions that share their plain name with one defined in another place.
void tell_functions_apart(NameTable& names);

/// For each table, a name for each function. Names are equal where the functions are the same in
/// the source, though the program was moved, renamed, edited and built again between the runs.
std::vector<std::vector<std::string>> names_across_runs(std::span<const NameTable* const> tables);

/// Whether `test` accepts the function's plain name, or a name that it may be given later.
bool is_accepted(const NameTable& names, FunctionId function,
                 const std::function<bool(const std::string&)>& test);

}  // namespace hpcsample::report
