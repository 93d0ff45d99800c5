#pragma once

#include <map>
#include <memory>
#include <span>

#include "output/format/file_store.hpp"
#include "output/record/module_table.hpp"

namespace hpcsample::output {

/// Keeps the files of a run's NamedCode up to date. For the writer's thread alone.
class NamedCodeWriter {
 public:
  /// Before a profile with this load map is written, so that none on disk lacks its names. Throws
  /// Error.
  void write(std::span<const std::shared_ptr<const RecordedModule>> modules, FileStore& store);

 private:
  std::map<ModuleId, std::size_t> lines_written_;
};

}  // namespace hpcsample::output
