#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fnbounds/elf_file.hpp"

namespace hpcsample::fnbounds {

inline constexpr std::string_view kSystemDebugDirectory = "/usr/lib/debug";

struct DebugFile {
  std::string path;
  ElfFile elf;
};

/// Where a file with this build id would be, in HPCSAMPLE_DEBUG_PATH and the system's directory.
std::vector<std::string> paths_for_build_id(const std::string& build_id);

/// A separate debug file on this machine, by build id or by the debug link of `binary`, which may
/// be null. Never one of another build.
std::optional<DebugFile> find_debug_file(const std::string& build_id, const ElfFile* binary,
                                         const std::string& binary_path);

/// Asks the servers in DEBUGINFOD_URLS, if that is set and libdebuginfod is installed. Returns the
/// path of the copy in its cache.
std::optional<std::string> download_debug_file(const std::string& build_id);

/// Nothing unless it is an ELF file with this build id.
std::optional<DebugFile> open_debug_file(const std::string& path, const std::string& build_id);

bool has_dwarf(const ElfFile& file);

}  // namespace hpcsample::fnbounds
