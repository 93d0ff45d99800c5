#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "fnbounds/module_description.hpp"
#include "output/format/profile.hpp"

namespace hpcsample::output {

struct RecordedModule {
  fnbounds::ModuleDescription description;  ///< Without its file.
  ModuleEntry entry;
};

/// The modules of one run. Thread-safe.
class ModuleTable {
 public:
  explicit ModuleTable(FileVersion version) : version_(version) {}

  std::shared_ptr<const RecordedModule> add(const fnbounds::ModuleDescription& description);
  /// Null if it was never added.
  [[nodiscard]] std::shared_ptr<const RecordedModule> find(ModuleId id) const;
  /// The vDSOs whose bytes are yet to be saved under their entry's path.
  std::vector<std::shared_ptr<const RecordedModule>> take_new_vdsos();

 private:
  const FileVersion version_;
  mutable std::mutex mutex_;
  std::unordered_map<ModuleId, std::shared_ptr<const RecordedModule>> modules_;
  std::vector<std::shared_ptr<const RecordedModule>> new_vdsos_;
};

}  // namespace hpcsample::output
