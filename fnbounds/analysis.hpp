#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fnbounds/elf_file.hpp"
#include "fnbounds/function_table.hpp"
#include "fnbounds/python_build.hpp"

namespace hpcsample::fnbounds {

/// All that unwinding and naming need from one module. It does not refer to the file.
struct Analysis {
  std::string build_id;  ///< Lower-case hex.
  LinkAddr build_id_address{};
  LinkAddr entry{};
  std::vector<Segment> segments;
  std::shared_ptr<const FunctionTable> functions;  ///< Never null.
  std::string call_frames;                         ///< CallFrames::image.
  std::string damage;                              ///< ElfFile::damage().
  std::optional<PythonBuild> python;
};

struct AnalysisOptions {
  bool use_call_frames = true;
  bool discover = true;  ///< Look for functions in code that no symbol or FDE covers.
  const ElfFile* debug_file = nullptr;  ///< Its `.debug_frame` serves if the module has none.
};

/// Throws Error if the file changes meanwhile.
Analysis analyse(const ElfFile& file, AnalysisOptions options = {});

}  // namespace hpcsample::fnbounds
