#pragma once

#include <vector>

#include "fnbounds/elf_file.hpp"
#include "fnbounds/function_table.hpp"

namespace hpcsample::fnbounds {

/// The functions in the table that Go's runtime keeps, which survives stripping. Go 1.16 and later.
std::vector<Symbol> go_functions(const ElfFile& file);

bool has_go_runtime(const FunctionTable& functions);

}  // namespace hpcsample::fnbounds
