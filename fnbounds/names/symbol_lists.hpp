#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fnbounds/elf_file.hpp"
#include "fnbounds/function_table.hpp"

/// Function names from beyond a module's own symbol tables. Damaged input gives fewer names.
namespace hpcsample::fnbounds {

/// Of functions that overlap, the one that comes first in `candidates` stays.
FunctionTable disjoint_table(const std::vector<Function>& candidates);

/// The sized functions of a separate debug file's symbol table.
FunctionTable debug_symbols(const ElfFile& debug_file);

/// Those of the compressed symbol table in `.gnu_debugdata`.
FunctionTable mini_debug_symbols(const ElfFile& file);

/// From hpcrun's xz-compressed copy of /proc/kallsyms.
FunctionTable kernel_symbols(std::string_view compressed);

}  // namespace hpcsample::fnbounds
