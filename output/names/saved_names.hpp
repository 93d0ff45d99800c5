#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "fnbounds/elf_file.hpp"
#include "fnbounds/function_table.hpp"
#include "fnbounds/module_description.hpp"
#include "output/format/profile.hpp"

/// The files in which a measurement directory keeps its modules' names.
namespace hpcsample::output {

/// After ModuleEntry::saved_as.
inline constexpr const char* kFunctionsSuffix = ".functions";
inline constexpr const char* kDwarfSuffix = ".debug";

/// Notes which build this is, and where its names belong. Touches no file.
ModuleEntry entry_for(const fnbounds::ModuleDescription& module);
bool is_jit(const ModuleEntry& entry);

struct SavedFunctions {
  fnbounds::FunctionTable own;    ///< What the module itself tells.
  fnbounds::FunctionTable debug;  ///< From its separate symbols.
};

std::string encode_functions(const fnbounds::FunctionTable& own,
                             const fnbounds::FunctionTable& debug);
/// Throws Error.
SavedFunctions read_functions(const std::string& path);

/// The size of the sections that hold lines and inlined calls.
std::uint64_t dwarf_extract_size(const fnbounds::ElfFile& file);
/// Writes an ELF file with those sections alone. False if that fails, if `file` changes, or
/// once `go_on` says no.
bool write_dwarf_extract(const fnbounds::ElfFile& file, int to, const std::function<bool()>& go_on);

}  // namespace hpcsample::output
