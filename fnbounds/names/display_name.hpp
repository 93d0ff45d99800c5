#pragma once

#include <string>
#include <string_view>

#include "fnbounds/function_table.hpp"

namespace hpcsample::fnbounds {

/// What a name alone cannot tell: `main.cold` is a whole function in Go, and `sweep_` is `sweep`
/// only in Fortran.
struct Languages {
  bool go = false;
  bool fortran = false;
};

Languages languages_of(const FunctionTable& functions);

/// A linker's name as the function's authors write it. The parts and copies that compilers make
/// go by the function's own name; OpenMP regions are named after it.
std::string display_name(std::string_view symbol, Languages languages = {});

}  // namespace hpcsample::fnbounds
