#pragma once

#include <span>
#include <vector>

#include "fnbounds/call_frames.hpp"
#include "fnbounds/elf_file.hpp"
#include "fnbounds/function_table.hpp"

namespace hpcsample::fnbounds {

/// Ascending; among aliases, the one that people know comes first.
void sort_symbols(std::vector<Symbol>& symbols);

/// Every symbol that names code, in that order.
std::vector<Symbol> code_symbols(const ElfFile& file);

/// Joins PLT stubs, symbols, `frame_ranges` and, with `discover`, what the instructions between
/// them show, in that order of trust.
FunctionTable find_functions(const ElfFile& file, std::span<const AddressRange> frame_ranges,
                             bool discover);

}  // namespace hpcsample::fnbounds
