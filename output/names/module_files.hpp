#pragma once

#include <optional>
#include <string>

#include "fnbounds/elf_file.hpp"
#include "fnbounds/function_table.hpp"
#include "fnbounds/module_description.hpp"
#include "fnbounds/names/debug_files.hpp"
#include "output/format/profile.hpp"

namespace hpcsample::output {

/// A module's binary and its separate debug file, as far as this machine has the build that ran.
/// It holds them open, so it is not kept.
class ModuleFiles {
 public:
  /// `mapped` is the file that was mapped, if it is still open; otherwise `path` is tried.
  ModuleFiles(const ModuleEntry& entry, const std::string& path, const UniqueFd* mapped);

  /// Null if it is gone, damaged or another build: fault() says which.
  [[nodiscard]] const fnbounds::ElfFile* binary() const { return binary_ ? &*binary_ : nullptr; }
  [[nodiscard]] const std::string& fault() const { return fault_; }
  /// Null if there is none.
  [[nodiscard]] const fnbounds::DebugFile* debug_file() const {
    return debug_ ? &*debug_ : nullptr;
  }
  /// Asks debuginfod, unless there is a debug file already.
  void download_debug_file();

  /// The names that stripping moved out of the binary.
  [[nodiscard]] fnbounds::FunctionTable separate_symbols() const;

 private:
  void open_binary(const ModuleEntry& entry, const std::string& path, const UniqueFd* mapped);

  std::string build_id_;
  std::optional<fnbounds::ElfFile> binary_;
  std::optional<fnbounds::DebugFile> debug_;
  std::string fault_;
};

}  // namespace hpcsample::output
