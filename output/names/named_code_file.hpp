#pragma once

#include <memory>
#include <string>

#include "fnbounds/named_code.hpp"
#include "output/names/resolver.hpp"

/// How a measurement keeps a NamedCode: as a structure file, which hpcprof loads by itself.
namespace hpcsample::output {

/// Its line in load maps. Each call makes up a new path, which no file has.
ModuleEntry entry_for_named_code(const fnbounds::NamedCode& code);
bool is_named_code(const ModuleEntry& entry);

/// Relative to the measurement directory.
std::string named_code_file(const ModuleEntry& entry);
std::string encode_named_code(const fnbounds::NamedCode& code, const ModuleEntry& entry);

/// From the file in `directory`. `notify` hears once if that lacks an address, and may be empty.
std::unique_ptr<ModuleNames> stored_named_code(std::string directory, const ModuleEntry& entry,
                                               Notify notify);
std::unique_ptr<ModuleNames> live_named_code(std::shared_ptr<const fnbounds::NamedCode> code);

}  // namespace hpcsample::output
